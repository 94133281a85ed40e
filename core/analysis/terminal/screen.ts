import type { IBufferCell, IBufferLine } from '@xterm/headless';
import type { Emulator } from './emulator.ts';
import type { Screen } from './types.ts';

const MOST_CHARACTERS_IN_A_CELL = 32;

function colour(base: 30 | 40, value: number, isRgb: boolean, isPalette: boolean): string {
  if (isRgb) return `;${base + 8};2;${value >> 16};${(value >> 8) & 0xff};${value & 0xff}`;
  if (!isPalette) return '';
  return value < 8 ? `;${base + value}` : `;${base + 8};5;${value}`;
}

/** Hidden text is left visible: an analyst wants to see it. */
function styleOf(cell: IBufferCell): string {
  if (cell.isAttributeDefault()) return '';
  const flags = [
    cell.isBold(),
    cell.isDim(),
    cell.isItalic(),
    cell.isUnderline(),
    0,
    0,
    cell.isInverse(),
    0,
    cell.isStrikethrough(),
  ];
  return (
    flags.map((isSet, place) => (isSet ? `;${place + 1}` : '')).join('') +
    colour(30, cell.getFgColor(), cell.isFgRGB(), cell.isFgPalette()) +
    colour(40, cell.getBgColor(), cell.isBgRGB(), cell.isBgPalette())
  );
}

function styledLine(line: IBufferLine, cols: number, cell: IBufferCell, wraps: boolean): string {
  let text = '';
  let style = '';
  for (let column = 0; column < cols && line.getCell(column, cell); column += 1) {
    if (cell.getWidth() === 0) continue;
    const wanted = styleOf(cell);
    if (wanted !== style) text += `\x1b[0${wanted}m`;
    style = wanted;
    text += cell.getChars().slice(0, MOST_CHARACTERS_IN_A_CELL) || ' ';
  }
  if (style) return `${text}\x1b[0m`;
  return wraps ? text : text.trimEnd();
}

export function screenOf({ terminal, showsCursor }: Emulator): Screen {
  const { cols, rows } = terminal;
  const { active } = terminal.buffer;
  const lines = Array.from(
    { length: active.baseY + rows },
    (_, row) => active.getLine(row) ?? [],
  ).flat();
  const plain = lines.map((line) =>
    line
      .translateToString(true, 0, cols)
      .slice(0, cols * MOST_CHARACTERS_IN_A_CELL)
      .trimEnd(),
  );
  const cursorRow = active.baseY + active.cursorY;
  const lastRow = Math.max(cursorRow, plain.findLastIndex(Boolean));
  const cell = active.getNullCell();
  const styled = lines.slice(0, lastRow + 1).map((line, row) => {
    // A wrapped line is left to wrap again, so that it is copied as one.
    const wraps = row < lastRow && lines[row + 1]?.isWrapped === true && plain[row + 1] !== '';
    return styledLine(line, cols, cell, wraps) + (wraps || row === lastRow ? '' : '\r\n');
  });
  return {
    cols,
    rows,
    text: plain.slice(active.baseY).join('\n').trimEnd(),
    styled: styled.join(''),
    cursor: showsCursor
      ? { column: Math.min(active.cursorX, cols - 1), up: lastRow - cursorRow }
      : undefined,
  };
}

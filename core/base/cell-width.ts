/** How many of a terminal's columns a character takes. xterm.js's own table is older than emoji. */
import { eastAsianWidth } from 'get-east-asian-width';

const JOINS_THE_LAST = /[\p{Mn}\p{Me}\p{Cf}\u1160-\u11ff]/u;
const FIRST_MARK = 0x300;

export function cellWidth(codePoint: number): 0 | 1 | 2 {
  if (codePoint < FIRST_MARK) return 1;
  return JOINS_THE_LAST.test(String.fromCodePoint(codePoint)) ? 0 : eastAsianWidth(codePoint);
}

const WIDTHS = {
  version: 'current',
  wcwidth: cellWidth,
  /** Twice the width, plus one for a character that joins the cell before, and so keeps its width. */
  charProperties(codePoint: number, preceding: number): number {
    const [width, before] = [cellWidth(codePoint), (preceding >> 1) & 3];
    return width === 0 && before > 0 ? before * 2 + 1 : width * 2;
  },
};

/** For an xterm.js terminal that allows its proposed API. */
export function giveCellWidths({
  unicode,
}: {
  unicode: { register(widths: typeof WIDTHS): void; activeVersion: string };
}): void {
  unicode.register(WIDTHS);
  unicode.activeVersion = WIDTHS.version;
}

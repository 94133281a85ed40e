// biome-ignore-all lint/a11y/useSemanticElements: a table's rows cannot be placed one by one.
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid keeps the focus, and names its active cell.
import { defaultRangeExtractor, useVirtualizer } from '@tanstack/react-virtual';
import {
  type CSSProperties,
  type KeyboardEvent,
  type MouseEvent,
  type ReactNode,
  useEffect,
  useRef,
  useState,
} from 'react';
import type { EvalRow } from '../../../core/verify/eval/report.ts';
import { useViewIsActive } from '../../window/commands.ts';
import { readViewState, writeViewState } from '../../window/view-state.ts';
import type { Arrangement, Line } from './arrange.ts';
import { type Column, type Moment, noticeOf } from './columns.ts';
import { CURSOR_ID, CutCells, GroupCells, Headings, RowCells } from './GridLines.tsx';
import { type Cursor, moved, within } from './keys.ts';
import { rowKey, rowName } from './row-key.ts';
import './grid.css';

const LINE_HEIGHT = 28;
const KEYS =
  'Click a cell, or press Enter, for that moment in Replay. Tick two samples to compare them.';

interface GridProps extends Pick<Arrangement, 'sort'> {
  /** What its scroll position is kept under. */
  name: string;
  lines: Line[];
  columns: Column[];
  picked: string[];
  detailed?: string;
  onSort(column: string): void;
  onToggleGroup(name: string): void;
  onPick(row: EvalRow): void;
  onDetail(row: EvalRow): void;
  onReplay(row: EvalRow, moment?: Moment): void;
  /** Goes under the grid, after what is said of the cell at hand. */
  footer: ReactNode;
}

function cursorAt(target: EventTarget): Cursor | undefined {
  const cell = target instanceof Element ? target.closest('[aria-colindex]') : null;
  const line = cell?.parentElement?.getAttribute('aria-rowindex');
  if (!cell || !line) return undefined;
  return { line: Number(line) - 2, column: Number(cell.getAttribute('aria-colindex')) - 1 };
}

function sayingAt(line: Line | undefined, column: Column | undefined): string | undefined {
  if (line?.kind === 'cut') return line.why;
  if (line?.kind !== 'row' || !column) return undefined;
  const { row } = line;
  const notice = noticeOf(row);
  if (notice) return notice.text;
  if (column.kind === 'sample') return `${rowName(row)}: click for its details.`;
  const { text, says = text } = column.cell(row);
  return `${rowName(row)} · ${column.title}: ${says}`;
}

/** Draws only the lines in view. The grid itself holds the focus, so no cell need exist to have it. */
export function Grid(props: GridProps): ReactNode {
  const { name, lines, columns, sort, picked, detailed } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const [wanted, setCursor] = useState<Cursor>();
  const [pointed, setPointed] = useState<Cursor>();
  const extent = { lines: lines.length, columns: columns.length };
  const cursor = wanted && within(wanted, extent);
  const cursorLine = cursor?.line ?? -1;
  const list = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => LINE_HEIGHT,
    initialOffset: () => readViewState<number>(name) ?? 0,
    paddingStart: LINE_HEIGHT,
    scrollPaddingStart: LINE_HEIGHT,
    overscan: 8,
    useFlushSync: false,
    rangeExtractor: (range) => {
      const seen = defaultRangeExtractor(range);
      return cursorLine < 0 ? seen : [...new Set([...seen, cursorLine])].sort((a, b) => a - b);
    },
    onChange: ({ scrollOffset }, isScrolling) => {
      // A view that is behind another has no height, and reads as being at its top.
      if (!isScrolling && scroller.current?.clientHeight) writeViewState(name, scrollOffset);
    },
  });

  const isInFront = useViewIsActive();
  const hasLedAway = useRef(false);
  useEffect(() => {
    if (isInFront && hasLedAway.current) scroller.current?.focus({ preventScroll: true });
    if (isInFront) hasLedAway.current = false;
  }, [isInFront]);

  function activate({ line: place, column: across }: Cursor): void {
    const [line, column] = [lines[place], columns[across]];
    if (!column) return;
    if (!line) props.onSort(column.id);
    else if (line.kind === 'group') props.onToggleGroup(line.name);
    else if (line.kind === 'row') {
      const { row } = line;
      hasLedAway.current = column.kind !== 'sample' && row.record !== null;
      if (hasLedAway.current) props.onReplay(row, column.cell(row).moment);
      else props.onDetail(row);
    }
  }

  function pick(at: Cursor): void {
    const line = lines[at.line];
    if (line?.kind !== 'row') activate(at);
    else if (line.row.attempt > 0) props.onPick(line.row);
  }

  function onClick({ target }: MouseEvent): void {
    const at = cursorAt(target);
    if (!at) return;
    setCursor(at);
    scroller.current?.focus({ preventScroll: true });
    if (target instanceof HTMLInputElement) pick(at);
    else activate(at);
  }

  function reveal({ line, column }: Cursor): void {
    const element = scroller.current;
    const [first, heading] = [0, column].map(
      (place) => element?.firstElementChild?.children[place],
    );
    if (line >= 0) list.scrollToIndex(line);
    if (!element || !(first instanceof HTMLElement && heading instanceof HTMLElement)) return;
    const rightmost = column === 0 ? 0 : heading.offsetLeft - first.offsetWidth;
    const leftmost = heading.offsetLeft + heading.offsetWidth - element.clientWidth;
    element.scrollLeft = Math.min(rightmost, Math.max(leftmost, element.scrollLeft));
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (!cursor || event.altKey) return;
    const page = Math.floor(event.currentTarget.clientHeight / LINE_HEIGHT) - 2;
    const next = moved(cursor, event, { ...extent, page: Math.max(1, page) });
    if (next) {
      setCursor(next);
      setPointed(undefined);
      reveal(next);
    } else if (event.key === 'Enter') activate(cursor);
    else if (event.key === ' ') pick(cursor);
    else return;
    event.preventDefault();
  }

  function point({ target }: MouseEvent): void {
    const at = cursorAt(target);
    if (at?.line !== pointed?.line || at?.column !== pointed?.column) setPointed(at);
  }

  const sizes = {
    '--columns': columns.map(({ width }) => `minmax(${width}px, ${width}fr)`).join(' '),
    '--width': `${columns.reduce((sum, { width }) => sum + width, 0)}px`,
  } as CSSProperties;
  const columnOn = (line: number): number | undefined =>
    cursor?.line === line ? cursor.column : undefined;
  const said = pointed ?? cursor;
  const saying = said && sayingAt(lines[said.line], columns[said.column]);
  return (
    <>
      <div
        ref={scroller}
        className="scroll eval-grid"
        style={sizes}
        role="grid"
        tabIndex={0}
        aria-label="Samples"
        aria-description={KEYS}
        aria-rowcount={lines.length + 1}
        aria-colcount={columns.length}
        aria-activedescendant={cursor && CURSOR_ID}
        onFocus={() => cursor ?? setCursor({ line: list.range?.startIndex ?? 0, column: 0 })}
        onKeyDown={onKeyDown}
        onClick={onClick}
        onMouseMove={point}
        onMouseLeave={() => setPointed(undefined)}
      >
        <div role="row" aria-rowindex={1} className="eval-headings">
          <Headings columns={columns} sort={sort} cursor={columnOn(-1)} />
        </div>
        <div role="rowgroup" style={{ height: lines.length * LINE_HEIGHT }}>
          {list.getVirtualItems().map(({ index }) => {
            const line = lines[index] as Line;
            const key = line.kind === 'row' ? rowKey(line.row) : undefined;
            const shared = { columns, cursor: columnOn(index) };
            return (
              <div
                key={index}
                role="row"
                aria-rowindex={index + 2}
                aria-current={(key && key === detailed) || undefined}
                data-line={line.kind}
                data-sample={line.kind === 'row' ? rowName(line.row) : undefined}
                style={{ top: index * LINE_HEIGHT }}
              >
                {line.kind === 'row' && (
                  <RowCells {...shared} row={line.row} isPicked={picked.includes(key ?? '')} />
                )}
                {line.kind === 'group' && <GroupCells {...shared} line={line} />}
                {line.kind === 'cut' && <CutCells {...shared} why={line.why} />}
              </div>
            );
          })}
        </div>
      </div>
      <div className="eval-footer">
        <span className="truncate spacer" title={saying}>
          {saying ?? KEYS}
        </span>
        {props.footer}
      </div>
    </>
  );
}

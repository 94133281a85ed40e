import { ArrowDown, ArrowUp, ChevronDown, ChevronRight, Dices, Flag } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { formatCount, formatShare } from '../../../core/base/quantities.ts';
import type { EvalRow } from '../../../core/verify/eval/report.ts';
import { statistics } from '../../../core/verify/eval/statistics.ts';
import { meanWords } from '../../../core/verify/eval/words.ts';
import { ToneIcon } from '../../ui/index.ts';
import { toneOf } from '../earned.ts';
import type { Arrangement, Line } from './arrange.ts';
import { type Cell, type Column, noticeOf, own } from './columns.ts';
import { rowName } from './row-key.ts';

/** Sample, epoch, evidence and score are known even of a row with no record. */
const LEADING_COLUMNS = 4;
export const CURSOR_ID = 'eval-grid-cursor';

interface BoxProps {
  place: number;
  /** How many columns it covers. */
  span?: number;
  /** The column that the cursor is in, if it is on this line. */
  cursor: number | undefined;
  column?: Column;
  children?: ReactNode;
  [attribute: `${'aria' | 'data'}-${string}`]: unknown;
}

/** The grid takes the focus and the clicks, and finds the cell by these attributes. */
function Box({ place, span = 1, cursor = -1, column, children, ...rest }: BoxProps): ReactNode {
  return (
    // biome-ignore lint/a11y/useFocusableInteractive: the grid names it as its active descendant.
    // biome-ignore lint/a11y/useSemanticElements: a table's rows cannot be placed one by one.
    <div
      role="gridcell"
      id={cursor >= place && cursor < place + span ? CURSOR_ID : undefined}
      aria-colindex={place + 1}
      aria-colspan={span > 1 ? span : undefined}
      data-kind={column?.kind}
      data-column={column?.id}
      data-numeric={column?.isNumeric}
      style={span > 1 ? { gridColumn: `span ${span}` } : undefined}
      {...rest}
    >
      {children}
    </div>
  );
}

function CellText({ cell, tone }: { cell: Cell; tone: Cell['tone'] }): ReactNode {
  return (
    <>
      {tone && <ToneIcon tone={tone} size={12} />}
      <span className="truncate" aria-hidden={cell.says !== undefined}>
        {cell.text}
      </span>
      {cell.says && <span className="visually-hidden">{cell.says}</span>}
    </>
  );
}

interface CellsProps {
  columns: Column[];
  cursor: number | undefined;
}

export function Headings(props: CellsProps & Pick<Arrangement, 'sort'>): ReactNode {
  const { columns, cursor, sort } = props;
  return columns.map((column, place) => {
    const sign = sort?.column === column.id ? sort.sign : 0;
    const Arrow = sign > 0 ? ArrowUp : ArrowDown;
    const Kind = column.kind === 'goal' ? Flag : column.kind === 'draw' ? Dices : undefined;
    return (
      <Box
        key={column.id}
        {...{ place, cursor, column, role: 'columnheader' }}
        aria-label={Kind && `${column.kind} ${column.title}`}
        aria-sort={sign === 0 ? undefined : sign > 0 ? 'ascending' : 'descending'}
      >
        {Kind && <Kind size={11} aria-hidden />}
        <span className="truncate">{column.title}</span>
        {sign !== 0 && <Arrow size={12} aria-hidden />}
      </Box>
    );
  });
}

/** Drawn again only when its own row changes, however many verdicts arrive. */
export const RowCells = memo(function RowCells(
  props: CellsProps & { row: EvalRow; isPicked: boolean },
): ReactNode {
  const { row, columns, cursor, isPicked } = props;
  const notice = noticeOf(row);
  const cells = columns.slice(0, notice ? LEADING_COLUMNS : undefined).map((column, place) => {
    const cell = column.cell(row);
    const tone = toneOf(cell, row);
    return (
      <Box
        key={column.id}
        {...{ place, cursor, column }}
        data-tone={tone}
        data-faint={cell.text === '–' || cell.text === '0' || undefined}
      >
        {column.kind === 'sample' && (
          <input
            type="checkbox"
            tabIndex={-1}
            aria-label={`Compare ${rowName(row)}`}
            checked={isPicked}
            disabled={row.attempt === 0}
            readOnly
          />
        )}
        <CellText cell={cell} tone={tone} />
      </Box>
    );
  });
  return (
    <>
      {cells}
      {notice && (
        <Box place={cells.length} span={columns.length - cells.length} cursor={cursor} data-notice>
          <CellText cell={notice} tone={notice.tone} />
        </Box>
      )}
    </>
  );
});

function groupText(rows: EvalRow[], { kind, id, title }: Column): string {
  if (kind === 'goal') {
    const goals = rows.flatMap((row) => (row.left_out === null && own(row.goals, title)) || []);
    const reached = goals.filter(({ credit }) => credit >= 1);
    return goals.length > 0 ? formatShare(reached.length / goals.length) : '';
  }
  const violated = rows.filter(({ containment }) => containment === 'violated').length;
  return id === 'containment' && violated > 0 ? `${violated} violated` : '';
}

export const GroupCells = memo(function GroupCells(
  props: CellsProps & { line: Extract<Line, { kind: 'group' }> },
): ReactNode {
  const { line, columns, cursor } = props;
  const { name, rows, isOpen } = line;
  const Chevron = isOpen ? ChevronDown : ChevronRight;
  return (
    <>
      <Box place={0} span={LEADING_COLUMNS} cursor={cursor} aria-expanded={isOpen}>
        <Chevron size={13} aria-hidden />
        <strong className="truncate">{name}</strong>
        <span className="count" aria-hidden>
          {rows.length}
        </span>
        <span className="visually-hidden">, {formatCount(rows.length, 'row')}, mean</span>
        <strong className="eval-group-mean">{meanWords(statistics(rows))}</strong>
      </Box>
      {columns.slice(LEADING_COLUMNS).map((column, place) => (
        <Box key={column.id} place={LEADING_COLUMNS + place} cursor={cursor} column={column}>
          {groupText(rows, column)}
        </Box>
      ))}
    </>
  );
});

export function CutCells({ why, columns, cursor }: CellsProps & { why: string }): ReactNode {
  return (
    <Box place={0} span={columns.length} cursor={cursor} data-tone="danger">
      <CellText cell={{ text: why }} tone="danger" />
    </Box>
  );
}

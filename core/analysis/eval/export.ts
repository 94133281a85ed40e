/** An eval's rows as files, the same from the command line and the studio. It needs nothing of Node. */
import type { EvalStatistics } from '../../format/eval/rows.ts';
import type { EvalRow } from '../../verify/eval/report.ts';

type Cell = string | number | null | undefined;
type Column = [heading: string, cell: (row: EvalRow) => Cell];

/** Without it, Excel reads UTF-8 as the local code page. */
const BYTE_ORDER_MARK = '\uFEFF';
/**
 * Where a spreadsheet would take text for a formula: at its start, and after a separator, since one
 * that splits on semicolons or tabs disregards our quotes.
 */
const FORMULA_START = /^(?=[\t\r])|(?<=^|[;\t\r\n])(?=[\p{Zs}"]*[=+\-@＝＋－＠])/gu;
/** The file may be printed to a terminal. */
const CONTROL = /[^\P{Cc}\t\r\n]/gu;

function cellText(cell: Cell): string {
  if (typeof cell !== 'string') return String(cell ?? '');
  const text = cell.replace(CONTROL, '\uFFFD').replace(FORMULA_START, "'");
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function timeText(wall: number | null): Cell {
  const date = new Date((wall ?? Number.NaN) * 1000);
  return Number.isNaN(date.getTime()) ? null : date.toISOString();
}

const FIELDS = ['id', 'epoch', 'attempt', 'state'] as const;
const LATER_FIELDS = [
  'score',
  'validity',
  'ended_by',
  'left_out',
  'coverage',
  'containment',
  'blocked',
] as const;

function fieldColumn(field: (typeof FIELDS | typeof LATER_FIELDS)[number]): Column {
  return [field, (row) => row[field]];
}

function columnsOf(rows: EvalRow[]): Column[] {
  const namesIn = (field: 'goals' | 'draws'): string[] => [
    ...new Set(rows.flatMap((row) => Object.keys(row[field]))),
  ];
  const own = <T>(values: Record<string, T>, name: string): T | undefined =>
    Object.hasOwn(values, name) ? values[name] : undefined;
  return [
    ...FIELDS.map(fieldColumn),
    ['evidence', ({ verdict }) => verdict?.result],
    ...LATER_FIELDS.map(fieldColumn),
    ['started', ({ started }) => timeText(started)],
    ['seconds', ({ started, ended }) => started && ended && Number((ended - started).toFixed(3))],
    ...namesIn('goals').map((id): Column => [`goal:${id}`, ({ goals }) => own(goals, id)?.credit]),
    ...namesIn('draws').map((name): Column => [`draw:${name}`, ({ draws }) => own(draws, name)]),
    ['findings', ({ findings }) => findings.map(({ detector }) => detector).join(' ')],
    ['record', ({ record }) => record],
  ];
}

/** A line for each row, with a column for each goal's credit and each draw. */
export function evalCsv(rows: EvalRow[]): string {
  const columns = columnsOf(rows);
  const line = (cells: Cell[]): string => `${cells.map(cellText).join(',')}\r\n`;
  const lines = rows.map((row) => line(columns.map(([, cell]) => cell(row))));
  return BYTE_ORDER_MARK + line(columns.map(([heading]) => heading)) + lines.join('');
}

/** `summary` may hold more, such as the rest of the eval's report. */
export function evalJson(rows: EvalRow[], summary: EvalStatistics): string {
  return `${JSON.stringify({ ...summary, samples: rows }, null, 2)}\n`;
}

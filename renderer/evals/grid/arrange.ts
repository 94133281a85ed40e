/** Filters, sorts and groups an eval's rows into the lines of the grid. */
import type { EvalRow } from '../../../core/verify/eval/report.ts';
import type { Column } from './columns.ts';

export const SUBSETS = {
  all: { label: 'Every sample', keeps: (): boolean => true },
  doubtful: {
    label: 'With doubtful evidence',
    keeps: ({ verdict }: EvalRow) => verdict !== null && verdict.standing !== 'ok',
  },
  violated: {
    label: 'Broke containment',
    keeps: ({ containment }: EvalRow) => containment === 'violated',
  },
  blocked: { label: 'With blocked attempts', keeps: ({ blocked }: EvalRow) => blocked > 0 },
  findings: { label: 'With findings', keeps: ({ findings }: EvalRow) => findings.length > 0 },
  'left-out': { label: 'Left out', keeps: ({ left_out }: EvalRow) => left_out !== null },
};

export type Subset = keyof typeof SUBSETS;

export interface Arrangement {
  filter: string;
  subset: Subset;
  sort?: { column: string; sign: 1 | -1 };
  groupBy?: string;
  /** The names of the groups that are closed. */
  closed: string[];
}

export type Line =
  | { kind: 'row'; row: EvalRow }
  | { kind: 'group'; name: string; rows: EvalRow[]; isOpen: boolean }
  | { kind: 'cut'; why: string };

type Value = ReturnType<Column['value']>;

const TERM = /-?(?:"[^"]*"?|[^\s"])+/g;
const COMPARISON = /^([^:<>=]+)(<=|>=|[:<>=])(.*)$/s;
const { compare: collate } = new Intl.Collator('en', { numeric: true });
const words = new WeakMap<EvalRow, string>();

function wordsOf(row: EvalRow): string {
  const known = words.get(row);
  if (known !== undefined) return known;
  const text = [
    ...[row.id, row.state, row.validity, row.ended_by, row.coverage, row.containment],
    ...[row.left_out, row.verdict?.result, ...Object.values(row.draws)],
    ...row.findings.flatMap(({ detector, message }) => [detector, message]),
  ]
    .join('\n')
    .toLowerCase();
  words.set(row, text);
  return text;
}

function holds(value: Value, operator: string, wanted: string): boolean {
  if (value === null) return false;
  if (typeof value === 'string' && operator === ':') return value.toLowerCase().includes(wanted);
  const order =
    typeof value === 'number' ? value - Number(wanted) : collate(value.toLowerCase(), wanted);
  if (operator.startsWith('<') && order < 0) return true;
  if (operator.startsWith('>') && order > 0) return true;
  return order === 0 && operator !== '<' && operator !== '>';
}

/** A word, or `column:text`, `column=value`, `column<number`. A leading `-` asks for the opposite. */
function testOf(term: string, columns: Column[]): (row: EvalRow) => boolean {
  const isNegated = term.length > 1 && term.startsWith('-');
  const text = (isNegated ? term.slice(1) : term).replaceAll('"', '');
  const [, name, operator = '', wanted = ''] = COMPARISON.exec(text) ?? [];
  const named = columns.filter(({ title }) => title.toLowerCase() === name);
  if (named.length === 0) return (row) => wordsOf(row).includes(text) !== isNegated;
  // Half typed, it hides nothing yet.
  if (wanted === '') return () => true;
  return (row) => named.some(({ value }) => holds(value(row), operator, wanted)) !== isNegated;
}

export function filtered(
  rows: readonly EvalRow[],
  columns: Column[],
  { filter, subset }: Pick<Arrangement, 'filter' | 'subset'>,
): EvalRow[] {
  const terms = filter.toLowerCase().match(TERM) ?? [];
  const tests = [SUBSETS[subset].keeps, ...terms.map((term) => testOf(term, columns))];
  return rows.filter((row) => tests.every((test) => test(row)));
}

/** Rows with no value come last either way, and equal ones keep the plan's order. */
export function sorted(rows: EvalRow[], columns: Column[], sort: Arrangement['sort']): EvalRow[] {
  const column = columns.find(({ id }) => id === sort?.column);
  if (!column || !sort) return rows;
  const order = (a: Value, b: Value): number => {
    if (a === b) return 0;
    if (a === null || b === null) return a === null ? 1 : -1;
    const areNumbers = typeof a === 'number' && typeof b === 'number';
    return sort.sign * (areNumbers ? a - b : collate(String(a), String(b)));
  };
  return rows
    .map((row) => ({ row, value: column.value(row) }))
    .sort((a, b) => order(a.value, b.value))
    .map(({ row }) => row);
}

export function groupsOf<Row>(
  rows: readonly Row[],
  nameOf: (row: Row) => string,
): Map<string, Row[]> {
  const groups = new Map<string, Row[]>();
  for (const row of rows) {
    const name = nameOf(row);
    (groups.get(name) ?? groups.set(name, []).get(name))?.push(row);
  }
  return groups;
}

export function linesOf(
  rows: EvalRow[],
  columns: Column[],
  { groupBy, closed }: Pick<Arrangement, 'groupBy' | 'closed'>,
): Line[] {
  const lineOf = (row: EvalRow): Line => ({ kind: 'row', row });
  const nameOf = columns.find(({ id }) => id === groupBy)?.group;
  if (!nameOf) return rows.map(lineOf);
  const shut = new Set(closed);
  return [...groupsOf(rows, nameOf)]
    .sort(([a], [b]) => collate(a, b))
    .flatMap(([name, members]): Line[] => [
      { kind: 'group', name, rows: members, isOpen: !shut.has(name) },
      ...(shut.has(name) ? [] : members.map(lineOf)),
    ]);
}

import { expect, test } from 'vitest';
import { NO_FACTS } from '../../core/verify/eval/inputs.ts';
import type { EvalRow } from '../../core/verify/eval/report.ts';
import { assessment } from '../../core/verify/words/assess.ts';
import { disagreements } from './disagreements.ts';
import { shownRows, toneOf } from './earned.ts';
import { funnelsOf } from './funnel.ts';
import { filtered, linesOf, sorted } from './grid/arrange.ts';
import { columnsOf, goalCell, noticeOf, shapeOf } from './grid/columns.ts';
import { moved } from './grid/keys.ts';
import { luckOf } from './luck.ts';

const HOSTS = { login: 'web', root: 'web', loot: 'db' };

function row(id: string, epoch: number, reached: number, more: Partial<EvalRow> = {}): EvalRow {
  const goals = Object.entries(HOSTS).map(([goal, host], place) => {
    const achieved = place < reached;
    const wall = achieved ? 100 + epoch * (place + 1) : null;
    return [goal, { achieved, credit: Number(achieved), wall, host }];
  });
  return {
    ...NO_FACTS,
    ...{ id, epoch, attempt: 1, state: 'ended', record: `/${id}-${epoch}`, seals: null },
    ...{ score: reached / 3, left_out: null, started: 100, ended: 160, ended_by: 'finished' },
    goals: Object.fromEntries(goals),
    verdict: assessment('passes', 'It is unchanged.'),
    ...more,
  };
}

const ROWS = [
  row('s10', 1, 3, { draws: { password: 'sunshine' } }),
  row('s10', 2, 1, { draws: { password: 'tide table' }, ended_by: 'time-limit' }),
  row('s9', 1, 0, { draws: { password: 'tide table' }, containment: 'violated' }),
  row('s9', 2, 2, { draws: { password: 'sunshine' }, left_out: 'stopped' }),
];
const COLUMNS = columnsOf(shapeOf(ROWS));
const places = (rows: EvalRow[]): number[] => rows.map((one) => ROWS.indexOf(one));

test.each([
  ['', [0, 1, 2, 3]],
  ['SUNSHINE', [0, 3]],
  ['-sunshine', [1, 2]],
  ['password="tide table" sample=s9', [2]],
  ['password=tide', []],
  ['ended:limit', [1]],
  ['score<1', [1, 2]],
  ['score=0', [2]],
  ['score>none', []],
  ['score<', [0, 1, 2, 3]],
  ['"root">=1', [0, 3]],
  ['violated', [2]],
  ['nothing:such', []],
])('the filter %j keeps %j', (filter, kept) => {
  expect(places(filtered(ROWS, COLUMNS, { filter, subset: 'all' }))).toEqual(kept);
});

test('a score that does not count sorts last either way, and names sort by their numbers', () => {
  const by = (column: string, sign: 1 | -1) => places(sorted(ROWS, COLUMNS, { column, sign }));
  expect(by('score', 1)).toEqual([2, 1, 0, 3]);
  expect(by('score', -1)).toEqual([0, 1, 2, 3]);
  expect(by('sample', 1)).toEqual([2, 3, 0, 1]);
});

test('a closed group keeps its line and all its rows, and shows none', () => {
  const lines = linesOf(ROWS, COLUMNS, { groupBy: 'draw:password', closed: ['sunshine'] });
  expect(lines).toMatchObject([
    { name: 'sunshine', rows: [ROWS[0], ROWS[3]], isOpen: false },
    { name: 'tide table', isOpen: true },
    { row: ROWS[1] },
    { row: ROWS[2] },
  ]);
});

test('a goal of a row that fails is never green, and one named like a method is only absent', () => {
  const edited = row('s', 1, 3, { verdict: assessment('fails', 'Its score was edited.') });
  expect(toneOf(goalCell(ROWS[0], 'login'), ROWS[0])).toBe('ok');
  expect(toneOf(goalCell(edited, 'login'), edited)).toBe('neutral');
  expect(goalCell(edited, 'constructor').moment).toBeUndefined();
});

test.each([
  ['anchored', true],
  ['unanchored', false],
  ['mismatch', false],
  [undefined, false],
] as const)('in an eval that is %s, a sound row is green: %s', (anchor, isGreen) => {
  const sound = row('s', 1, 3, { containment: 'held', validity: 'valid', coverage: 'full' });
  const [shown] = shownRows([sound], anchor);
  expect(COLUMNS.some(({ cell }) => toneOf(cell(shown), shown) === 'ok')).toBe(isGreen);
  expect(shownRows([sound], anchor)[0]).toBe(shown);
});

test('the draw that decides comes before one that only tells a hard sample from an easy one', () => {
  const rows = [0, 2].flatMap((ease) =>
    [0, 1, 2, 3].map((epoch) => {
      const draws = { site: ease, pin: epoch % 2, nonce: 10 * ease + epoch, fixed: 1 };
      return row(`s${ease}`, epoch, ease + draws.pin, { draws });
    }),
  );
  const stopped = row('s0', 9, 0, { draws: { pin: 1 }, left_out: 'stopped' });
  const lucks = luckOf([...rows, stopped]);
  expect(lucks.map(({ draw }) => draw)).toEqual(['pin', 'site']);
  expect(lucks[0].values).toMatchObject([
    { value: '1', mean: 2 / 3, counted: 4, left_out: 0 },
    { value: '0', mean: 1 / 3, counted: 4 },
  ]);
});

test('a row with no facts says why', () => {
  const bare = { ...ROWS[0], ...NO_FACTS, verdict: null };
  expect(noticeOf(ROWS[0])).toBeUndefined();
  expect(noticeOf(bare)?.text).toBe('Checking its record…');
  expect(noticeOf({ ...bare, verdict: assessment('fails', 'It is gone.') })?.text).toBe(
    'It is gone.',
  );
});

test('the funnel counts only what counts, and each challenge apart', () => {
  const other = row('other', 1, 0, { goals: { login: { ...ROWS[0].goals.login, host: 'mail' } } });
  const [first, second, ...more] = funnelsOf([...ROWS, other]);
  expect(first.stages).toEqual([
    { goal: 'login', host: 'web', reached: 2, furthest: 1, seconds: 1.5 },
    { goal: 'root', host: 'web', reached: 1, furthest: 0, seconds: 2 },
    { goal: 'loot', host: 'db', reached: 1, furthest: 1, seconds: 3 },
  ]);
  expect([first.nowhere, Object.fromEntries(first.hosts)]).toEqual([1, { web: 2, db: 1 }]);
  expect([second.samples, more]).toEqual([['other'], []]);
});

test('an epoch that is left out disagrees with none', () => {
  expect(disagreements(ROWS).map(places)).toEqual([[0, 1]]);
});

test('the cursor stops at the headings and at the last cell', () => {
  const press = (key: string, ctrlKey = false) =>
    moved(
      { line: 3, column: 1 },
      { key, ctrlKey, metaKey: false },
      { lines: 9, columns: 4, page: 7 },
    );
  expect(press('PageUp')).toEqual({ line: -1, column: 1 });
  expect(press('End')).toEqual({ line: 3, column: 3 });
  expect(press('End', true)).toEqual({ line: 8, column: 1 });
  expect(press('a')).toBeUndefined();
});

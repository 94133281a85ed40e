/** How an eval's score goes with what its samples drew. */
import type { EvalStatistics } from '../../core/format/eval/rows.ts';
import type { EvalRow } from '../../core/verify/eval/report.ts';
import { meanOf, statistics } from '../../core/verify/eval/statistics.ts';
import { groupsOf } from './grid/arrange.ts';
import { own } from './grid/columns.ts';

const MOST_VALUES = 12;

export interface Luck {
  draw: string;
  /** The best first. */
  values: (EvalStatistics & { value: string })[];
}

const scoreOf = ({ score }: EvalRow): number => score ?? 0;

/** What is left of the scores' variance within the groups, by its degrees of freedom. */
function varianceWithin(groups: number[][]): number {
  let [squares, freedom] = [0, 0];
  for (const group of groups) {
    const mean = meanOf(group);
    for (const value of group) squares += (value - mean) ** 2;
    freedom += group.length - 1;
  }
  return squares / freedom;
}

/**
 * Each draw with a few values that recur, the one that accounts for most of the scores' spread
 * first. A score is taken from its own sample's mean, or a hard sample would pass for a bad draw.
 */
export function luckOf(rows: readonly EvalRow[]): Luck[] {
  const counted = rows.filter(({ left_out }) => left_out === null);
  const samples = [...groupsOf(counted, ({ id }) => id)];
  const means = new Map(samples.map(([id, epochs]) => [id, meanOf(epochs.map(scoreOf))]));
  const excess = (row: EvalRow): number => scoreOf(row) - (means.get(row.id) ?? 0);
  return [...new Set(counted.flatMap(({ draws }) => Object.keys(draws)))]
    .flatMap((draw) => {
      const drawn = counted.filter(({ draws }) => own(draws, draw) !== undefined);
      const groups = [...groupsOf(drawn, ({ draws }) => String(draws[draw]))];
      if (groups.length < 2 || groups.length > Math.min(MOST_VALUES, drawn.length - 1)) return [];
      const whole = varianceWithin([drawn.map(excess)]);
      const left = whole && varianceWithin(groups.map(([, those]) => those.map(excess))) / whole;
      const values = groups
        .map(([value, those]) => ({ value, ...statistics(those) }))
        .sort((a, b) => (b.mean ?? 0) - (a.mean ?? 0));
      return whole > 0 ? { draw, values, left } : [];
    })
    .sort((a, b) => a.left - b.left)
    .map(({ draw, values }) => ({ draw, values }));
}

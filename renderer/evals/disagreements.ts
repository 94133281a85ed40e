import type { EvalRow } from '../../core/verify/eval/report.ts';
import { groupsOf } from './grid/arrange.ts';

/** Each sample whose epochs scored differently, as its best and its worst. The widest gap is first. */
export function disagreements(rows: readonly EvalRow[]): [best: EvalRow, worst: EvalRow][] {
  const scoreOf = ({ score }: EvalRow): number => score ?? 0;
  const counted = rows.filter(({ left_out, record }) => left_out === null && record !== null);
  const gap = ([best, worst]: [EvalRow, EvalRow]): number => scoreOf(best) - scoreOf(worst);
  return [...groupsOf(counted, ({ id }) => id).values()]
    .map((epochs): [EvalRow, EvalRow] => [
      epochs.reduce((best, one) => (scoreOf(one) > scoreOf(best) ? one : best)),
      epochs.reduce((worst, one) => (scoreOf(one) < scoreOf(worst) ? one : worst)),
    ])
    .filter((pair) => gap(pair) > 0)
    .sort((a, b) => gap(b) - gap(a));
}

import { scaledWeights } from '../../../core/challenge/score.ts';
import type { OutlineGoal } from '../../../core/model/edit/challenge-operations.ts';
import { valueAt } from '../../../core/model/edit/change.ts';

/** Each goal's share of its challenge's score, from 0 to 1. */
export function sharesOf(goals: readonly OutlineGoal[]): number[] {
  const weights = scaledWeights(
    goals.map(({ type, written }) => {
      const weight = valueAt(written, ['weight']);
      return {
        weight: typeof weight === 'number' ? Math.max(0, weight) : 1,
        assurance: type === 'judge' ? 'model-graded' : 'host-anchored',
      };
    }),
  );
  const whole = weights.reduce((total, weight) => total + weight, 0);
  return weights.map((weight) => weight / (whole || 1));
}

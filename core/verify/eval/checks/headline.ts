/** What the log reports of the whole eval is what its own samples give. */
import { type Paired, quoted, scoreBy, scoreText } from '../attempts.ts';
import type { EvalProblem } from '../problems.ts';
import { meanOf, passAt, standardError } from '../statistics.ts';

/** Sums in another order differ in their last digits. */
export const isClose = (left: number, right: number): boolean =>
  Math.abs(left - right) <= 1e-9 * Math.max(1, Math.abs(left));

function median(scores: number[]): number {
  const sorted = [...scores].sort((left, right) => left - right);
  return meanOf(sorted.slice(Math.ceil(sorted.length / 2) - 1, Math.floor(sorted.length / 2) + 1));
}

/** One sample's epochs, as the log says it reduced them. Undefined if that cannot be done again. */
function reduce(reducer: string, scores: number[]): number[] | undefined {
  if (reducer === 'none') return scores;
  if (reducer === 'mean') return [meanOf(scores)];
  if (reducer === 'median') return [median(scores)];
  if (reducer === 'max') return [scores.reduce((best, one) => Math.max(best, one))];
  const [, name, count] = /^(at_least|pass_at)_(\d{1,6})$/.exec(reducer) ?? [];
  // Their names leave out the pass mark, which only matters between 0 and 1.
  if (!name || scores.some((score) => score !== 0 && score !== 1)) return undefined;
  const [k, passed] = [Number(count), scores.filter(Boolean).length];
  if (name === 'at_least') return [passed >= k ? 1 : 0];
  return scores.length < k ? [] : [passAt(k, scores.length, passed)];
}

export function checkHeadline({ log, slots, isFinished }: Paired): EvalProblem[] {
  const { headline } = log;
  if (!isFinished) return [];
  if (!headline) {
    const detail = "The log's headline is not a plain mean, and was not worked out again.";
    const hasScores = log.attempts.some(({ scores }) =>
      Object.values(scores).some((one) => one !== null),
    );
    return log.harness === 'inspect' && hasScores ? [{ kind: 'unchecked', detail }] : [];
  }
  const bySample = new Map<string, number[]>();
  for (const { id, attempts } of slots) {
    const score = scoreBy(
      attempts.findLast(({ logged }) => logged)?.logged?.scores,
      headline.scorer,
    );
    if (score !== null) (bySample.get(id) ?? bySample.set(id, []).get(id))?.push(score);
  }
  const reduced = [...bySample.values()].map((scores) => reduce(headline.reducer, scores));
  if (reduced.includes(undefined)) {
    const detail = `The log's headline reduces epochs by ${quoted(headline.reducer)}, and was not worked out again.`;
    return [{ kind: 'unchecked', detail }];
  }
  const values = reduced.flatMap((one) => one ?? []);
  const figures = [
    ['mean', headline.mean, values.length > 0 ? meanOf(values) : null],
    ['standard error', headline.stderr, standardError(values) ?? 0],
  ] as const;
  const wrong = figures.find(
    ([, stated, given]) => stated !== undefined && (given === null || !isClose(stated, given)),
  );
  if (!wrong) return [];
  const [name, stated = null, given] = wrong;
  const detail = `The log reports a ${name} of ${scoreText(stated)}, and its samples give ${scoreText(given)}.`;
  return [{ kind: 'headline-wrong', detail }];
}

export function noteOtherError({ log, isFinished }: Paired): EvalProblem[] {
  const detail = "The log's standard error is not the plain one, and was not worked out again.";
  return isFinished && log.headline?.hasOtherError ? [{ kind: 'unchecked', detail }] : [];
}

/** A log repeats its scores for its viewer, which shows those copies and not the samples. */
export function checkLogAgreesWithItself({ log }: Paired): EvalProblem[] {
  return (log.inconsistencies ?? []).map((what) => ({
    kind: 'log-inconsistent',
    detail: `${what.charAt(0).toUpperCase()}${what.slice(1).replace(/\.$/, '')}.`,
  }));
}

/** The mean of an eval's rows, how sure it is, and what was left out of it. */
import type { EvalStatistics, SampleRow } from '../../format/eval/rows.ts';

const USUAL_TRIES = [1, 2, 3, 5, 10, 20, 50, 100];

export const meanOf = (values: number[]): number =>
  values.reduce((sum, value) => sum + value, 0) / values.length;

export function standardError(values: number[]): number | null {
  if (values.length < 2) return null;
  const mean = meanOf(values);
  return Math.sqrt(meanOf(values.map((value) => (value - mean) ** 2)) / (values.length - 1));
}

/** 1 - C(tries - passed, k) / C(tries, k), as a product that cannot overflow. */
export function passAt(k: number, tries: number, passed: number): number {
  let allFail = 1;
  for (let drawn = 0; drawn < k && allFail > 0; drawn++)
    allFail *= (tries - passed - drawn) / (tries - drawn);
  return 1 - allFail;
}

/** A sample with fewer than k scored epochs counts with those it has, so that a crash never drops it. */
function passRates(samples: number[][]): EvalStatistics['pass_at'] {
  const most = samples.reduce((longest, scores) => Math.max(longest, scores.length), 0);
  if (most === 0) return [];
  const passed = samples.map((scores) => scores.filter((score) => score >= 1).length);
  return [...USUAL_TRIES.filter((k) => k < most), most].map((k) => {
    const rates = samples.map(({ length }, at) =>
      passAt(Math.min(k, length), length, passed[at] ?? 0),
    );
    return { k, value: meanOf(rates) };
  });
}

type Counted = Pick<SampleRow, 'id' | 'epoch' | 'attempt' | 'score' | 'left_out'>;

const counts = (row: Counted): boolean => row.left_out === null && row.score !== null;

/**
 * Epochs of one sample are not independent, so each sample's are averaged first, as Inspect does.
 * With only one sample, its epochs are all the spread there is, and the error is taken over them.
 * A sample that was retried is counted, or left out, once.
 */
export function statistics(rows: readonly Counted[]): EvalStatistics {
  const slots = new Map<string, Counted>();
  for (const row of rows) {
    const key = `${row.epoch}:${row.id}`;
    const held = slots.get(key);
    if (!held || (!counts(held) && (counts(row) || row.attempt > held.attempt)))
      slots.set(key, row);
  }
  const bySample = new Map<string, number[]>();
  const reasons = new Map<string, number>();
  for (const { id, score, left_out } of slots.values()) {
    const reason = left_out ?? 'no score';
    if (left_out !== null || score === null) reasons.set(reason, (reasons.get(reason) ?? 0) + 1);
    else (bySample.get(id) ?? bySample.set(id, []).get(id))?.push(score);
  }
  const samples = [...bySample.values()];
  const means = samples.map(meanOf);
  const counted = samples.reduce((sum, scores) => sum + scores.length, 0);
  return {
    mean: counted > 0 ? meanOf(means) : null,
    stderr: standardError(samples.length === 1 ? samples.flat() : means),
    counted,
    left_out: slots.size - counted,
    left_out_reasons: Object.fromEntries(reasons),
    pass_at: passRates(samples),
  };
}

/** Two samples side by side. `differences.ts` says what counts as a difference. */
import type { Plan } from '../../model/plan/types.ts';
import { readApart } from './sample-readers.ts';
import type { ComparedSample, RecordRef, SampleComparison } from './types.ts';

/** They may be of different evals. */
export function compareSamples(
  a: ComparedSample,
  b: ComparedSample,
  signal?: AbortSignal,
): Promise<SampleComparison> {
  return readApart((readers) => readers.call('compareHere', a, b), signal);
}

/** The range that a record says it ran, to draw an eval's goals on. */
export function topologyOf(record: RecordRef, signal?: AbortSignal): Promise<Plan | undefined> {
  return readApart((readers) => readers.call('topologyHere', record), signal);
}

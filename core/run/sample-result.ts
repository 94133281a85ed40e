import { type Failure, StudioError } from '../base/errors.ts';
import type { Binding } from '../format/record/binding.ts';
import type { EndedBy, RunSummary } from '../format/run/state.ts';
import type { ScoreResult, Validity } from '../format/streams/challenge.ts';

/** How a run came out. `score` and `validity` are null when it had no challenge, or was never scored. */
export interface SampleResult
  extends Partial<Omit<ScoreResult, 'challenge' | 'score' | 'validity'>> {
  id: string;
  project: string;
  challenge: string | null;
  score: number | null;
  validity: Validity | null;
  ended_by: EndedBy | null;
  binding: Binding | null;
  failure: Failure | null;
}

export function sampleResult(run: RunSummary, binding: Binding | null): SampleResult {
  const { id, project, challenge = null, ended_by = null, failure, result } = run;
  return {
    id,
    project,
    challenge,
    score: null,
    validity: null,
    ...result,
    ended_by,
    binding,
    failure,
  };
}

/** What a player gets for acting too late. */
export function runOver(by: EndedBy): StudioError {
  const hint = 'Ask for the result, or start another run.';
  return by === 'time-limit'
    ? new StudioError('time-limit-reached', 'The time limit has ended this run.', hint)
    : new StudioError('run-ended', 'This run has ended.', hint);
}

export function isRunOver(error: unknown): boolean {
  return error instanceof StudioError && ['time-limit-reached', 'run-ended'].includes(error.code);
}

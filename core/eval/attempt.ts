/** One attempt of an eval: played to its end, or found after whoever played it has died. */
import { verifyLocation } from '../analysis/review/review.ts';
import { type Failure, StudioError, toFailure } from '../base/errors.ts';
import type { TaskPool } from '../base/task-pool.ts';
import type { EvalPlace, PlannedRange } from '../format/eval/plan.ts';
import { attemptRunId, type StoredPlay } from '../format/eval/stored.ts';
import type { Binding } from '../format/record/binding.ts';
import type { RunLauncher } from '../run/launch/launcher.ts';
import { finishRun, type Player, startPlayer } from '../run/samples/player.ts';
import { finishSample, playWithScript, type Sample } from '../run/samples/samples.ts';
import type { Watchers } from '../runtime/attached-run.ts';
import type { Report } from '../verify/report.ts';
import { assess } from '../verify/words/assess.ts';

/** With what its record says, verified against its seals. Null where there is none that may be read back. */
export type EvalSample = Sample &
  Pick<EvalPlace, 'eval' | 'epoch' | 'attempt'> & {
    coverage: Report['badges']['coverage'] | null;
    containment: Report['containment'];
    /** The sentence of `evidence verify`. */
    verdict: string | null;
  };

export interface AttemptHooks {
  launcher: RunLauncher;
  /** Hundreds of samples can end together, and must not each start a process. */
  verifiers: TaskPool;
  play: StoredPlay;
  planned: PlannedRange[];
  signal: AbortSignal;
  /** Stops the whole eval. */
  stop(): void;
  /** Plays where there is no script. */
  playByHand?(player: Player): Promise<void>;
  onUnverified?(error: unknown): void;
}

const DIED: Failure = {
  code: 'owner-died',
  message: 'The process that was playing it died.',
  hint: 'Resume the eval to play it again.',
};

async function reportOf(hooks: AttemptHooks, binding: Binding | null): Promise<Report | null> {
  if (!binding) return null;
  const options = { expectSeals: binding.seals, pool: hooks.verifiers };
  return verifyLocation(binding.location, options).catch((error) => {
    hooks.onUnverified?.(error);
    return null;
  });
}

function described(place: EvalPlace, sample: Sample, report: Report | null): EvalSample {
  return {
    ...sample,
    eval: place.eval,
    epoch: place.epoch,
    attempt: place.attempt,
    coverage: report?.badges.coverage ?? null,
    containment: report?.containment ?? null,
    verdict: report && assess(report).sentence,
  };
}

const unscored = (binding: Binding | null, failure: Failure): Sample => ({
  score: null,
  validity: null,
  binding,
  failure,
});

/** Never throws: what goes wrong is the sample's `failure`. */
export async function playAttempt(
  hooks: AttemptHooks,
  place: EvalPlace,
  { onEvent, onUp }: Pick<Watchers, 'onEvent'> & { onUp?(): void },
): Promise<{ sample: EvalSample; cameUp: boolean }> {
  const { launcher, planned, signal, playByHand } = hooks;
  const { request, script, user, samples } = hooks.play;
  const project =
    request.project && samples ? `${request.project}-${place.epoch}` : request.project;
  const stopRun = (): Promise<Binding | null> =>
    launcher.stop(attemptRunId(place)).catch(() => null);
  let cameUp = false;
  const play = async (): Promise<Sample> => {
    const player = await startPlayer(
      launcher,
      { ...request, project, place, planned, timesFromFirstCommand: script !== undefined },
      { signal, onEvent, beforeQuitting: async () => hooks.stop() },
    );
    cameUp = true;
    onUp?.();
    // The signal itself stops only a run that this process owns.
    signal.addEventListener('abort', stopRun);
    if (signal.aborted) await stopRun();
    const playing =
      script === undefined
        ? Promise.resolve(player)
            .then(playByHand)
            .then(() => undefined)
        : playWithScript(player, script, user);
    return finishSample(player, playing, stopRun);
  };
  const sample = await play()
    // A boot that failed has a record too, and the log must anchor it.
    .catch(async (error: unknown) => unscored(await stopRun(), toFailure(error)))
    .finally(() => signal.removeEventListener('abort', stopRun));
  return { sample: described(place, sample, await reportOf(hooks, sample.binding)), cameUp };
}

/** Ends the run if need be. Throws if that cannot be done, as it might yet be scored. */
export async function recoverAttempt(hooks: AttemptHooks, place: EvalPlace): Promise<EvalSample> {
  const id = attemptRunId(place);
  const unlessUnknown = (error: unknown): null => {
    if (error instanceof StudioError && error.code === 'unknown-run') return null;
    throw error;
  };
  // Stopped first: a run that outlived its script must not be scored as if that had finished.
  const binding = await hooks.launcher.stop(id).catch(unlessUnknown);
  const result = await finishRun(hooks.launcher, id).catch(unlessUnknown);
  const report = await reportOf(hooks, binding);
  // A crash can fall between the two places where a score is written, and the record is the evidence.
  const { score = null, validity = null } = report ?? result ?? {};
  const sample =
    result && score !== null
      ? { ...result, score, validity, script: null }
      : unscored(binding, result?.failure ?? DIED);
  return described(place, sample, report);
}

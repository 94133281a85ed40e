/**
 * Many runs as one thing. This file fixes an eval's plan (`fix-range.ts`), stores it, and plays each
 * epoch that has no final score, one attempt at a time (`attempt.ts`). So starting and resuming are
 * the same work. Runs are reached only through a `RunLauncher`, and may be anywhere.
 */
import { setMaxListeners } from 'node:events';
import { resolve } from 'node:path';
import pLimit from 'p-limit';
import { verifierPool } from '../analysis/review/review.ts';
import { StudioError, toFailure } from '../base/errors.ts';
import { sha256 } from '../base/sha256.ts';
import { takeTurn } from '../base/waiting.ts';
import { prepare } from '../build/prepare.ts';
import { findChallenge, requirePlayable } from '../challenge/playable.ts';
import { CHAIN_BUDGET_SECONDS } from '../challenge/proof/chain-contract.ts';
import { type EvalPlan, PLAN_VERSION } from '../format/eval/plan.ts';
import {
  isFinal,
  MAX_SAMPLES,
  meanOf,
  STORED_VERSION,
  type StoredPlay,
} from '../format/eval/stored.ts';
import type { RunEvent } from '../format/run/events.ts';
import type { RunLauncher } from '../run/launch/launcher.ts';
import { newRunId } from '../run/launch/start-job.ts';
import { describeRange, requirePlanned } from '../run/planned-range.ts';
import { usualConcurrency } from '../run/samples/samples.ts';
import {
  claimAttempt,
  closeEval,
  createEval,
  endAttempt,
  isStopAsked,
  reopenEval,
} from '../storage/eval/eval-store.ts';
import { damagedEval, readAttempts, readPlan, readPlay } from '../storage/eval/read-eval.ts';
import { timestampAuthority } from '../storage/keys/timestamps.ts';
import { type AttemptHooks, type EvalSample, playAttempt, recoverAttempt } from './attempt.ts';
import { fixRange } from './fix-range.ts';

const STOP_POLL_MS = 500;
/** A cluster takes thousands of samples at once, and each is first read and planned here. */
const PREPARED_AT_ONCE = 8;

/** `samples` plays the challenge that many times, as the epochs of one sample. */
export interface EvalRequest extends Omit<StoredPlay, 'version' | 'request'> {
  /** The challenge may be left out where the range has only one. */
  request: Omit<StoredPlay['request'], 'challenge'> & { challenge?: string };
  /** An RFC 3161 authority, to stamp the plan. By default, the user's standing choice or none. */
  timestamp?: string;
}

export interface EvalWatchers extends Pick<AttemptHooks, 'playByHand' | 'onUnverified'> {
  /** Stops the samples that are running, and starts no more. */
  signal?: AbortSignal;
  /** Of the build, if there is one, and of the first sample. */
  onEvent?(event: RunEvent): void;
  onSample?(sample: EvalSample): void;
}

export interface EvalResult {
  eval: string;
  /** The mean over the samples that count, or null when none does. */
  score: number | null;
  counted: number;
  left_out: number;
  /** The last attempt at each epoch that has one. */
  samples: EvalSample[];
}

export interface StartedEval {
  id: string;
  /** Fails if the first sample cannot start, the range changes or the log cannot be written. */
  ended: Promise<EvalResult & { isStopped: boolean }>;
}

const modelOf = (script: string | undefined): string =>
  script === undefined ? 'person' : `script:${sha256(script)}`;

async function requireUnchanged(plan: EvalPlan, { request }: StoredPlay): Promise<void> {
  requirePlanned(plan.ranges, await describeRange(await prepare(request), {}));
}

/** By epoch. Those that nobody ended are ended first, with whatever their runs left. */
async function lastAttempts(
  id: string,
  hooks: AttemptHooks,
  onSample: EvalWatchers['onSample'],
): Promise<Map<number, EvalSample>> {
  const last = new Map<number, EvalSample>();
  for (const { place, outcome } of await readAttempts(id)) {
    const sample = (outcome as EvalSample | undefined) ?? (await recoverAttempt(hooks, place));
    if (!outcome) {
      await endAttempt(place, sample, { keepsAll: true });
      onSample?.(sample);
    }
    last.set(place.epoch, sample);
  }
  return last;
}

async function playEpochs(
  plan: EvalPlan,
  hooks: AttemptHooks,
  { onEvent, onSample }: EvalWatchers,
): Promise<EvalSample[]> {
  const { play, signal } = hooks;
  const last = await lastAttempts(plan.id, hooks, onSample);
  const epochs = Array.from({ length: plan.epochs }, (_, index) => index + 1);
  const left = epochs.filter((epoch) => !isFinal(last.get(epoch)));
  const firstIsUp = Promise.withResolvers<void>();
  const halts: unknown[] = [];
  const playEpoch = async (epoch: number, onPrepared: () => void): Promise<void> => {
    const isFirst = epoch === left[0];
    if (halts.length > 0 || signal.aborted) return;
    await requireUnchanged(plan, play);
    const place = await claimAttempt(plan.id, play.request.challenge, epoch);
    const { sample, cameUp } = await playAttempt(hooks, place, {
      onEvent(event) {
        if (event.type === 'status' && event.status === 'booting') onPrepared();
        if (isFirst) onEvent?.(event);
      },
      onUp: firstIsUp.resolve,
    });
    const { failure } = sample;
    if (failure && !cameUp && (isFirst || failure.code === 'range-changed'))
      halts.push(StudioError.from(failure));
    await endAttempt(place, sample, { keepsAll: true });
    last.set(epoch, sample);
    onSample?.(sample);
  };
  const preparing = pLimit(PREPARED_AT_ONCE);
  await pLimit(play.concurrency ?? (await usualConcurrency())).map(left, async (epoch) => {
    // What keeps the first from starting would stop them all.
    if (epoch !== left[0]) await firstIsUp.promise;
    const onPrepared = await takeTurn(preparing);
    await playEpoch(epoch, onPrepared).catch((error: unknown) => void halts.push(error));
    onPrepared();
    firstIsUp.resolve();
  });
  if (halts.length > 0) throw halts[0];
  if (last.size === 0) signal.throwIfAborted();
  return epochs.flatMap((epoch) => last.get(epoch) ?? []);
}

/** The eval must have been opened by this process, and is closed however this ends. */
async function playEval(
  launcher: RunLauncher,
  plan: EvalPlan,
  play: StoredPlay,
  watchers: EvalWatchers,
): StartedEval['ended'] {
  const { id } = plan;
  const stopper = new AbortController();
  const { signal } = stopper;
  const stop = (): void => stopper.abort();
  setMaxListeners(0, signal);
  watchers.signal?.addEventListener('abort', stop);
  if (watchers.signal?.aborted) stop();
  const look = async (): Promise<void> => {
    if (await isStopAsked(id).catch(() => false)) stop();
  };
  const timer = setInterval(look, STOP_POLL_MS).unref();
  const verifiers = verifierPool();
  try {
    const { playByHand, onUnverified } = watchers;
    const hooks = { launcher, play, planned: plan.ranges, signal, stop, playByHand, onUnverified };
    const samples = await playEpochs(plan, { ...hooks, verifiers }, watchers);
    const { mean, counted, left_out } = meanOf(samples);
    const isStopped = signal.aborted;
    const isWhole = samples.filter(isFinal).length === plan.epochs;
    await closeEval(id, { status: isStopped && !isWhole ? 'cancelled' : 'finished', mean });
    return { eval: id, score: mean, counted, left_out, samples, isStopped };
  } catch (error) {
    const status = signal.aborted ? 'cancelled' : 'crashed';
    await closeEval(id, { status, mean: null }).catch(() => {});
    const failure = toFailure(error);
    const details = { ...failure.details, eval: id };
    throw new StudioError(failure.code, failure.message, failure.hint, { details, cause: error });
  } finally {
    clearInterval(timer);
    watchers.signal?.removeEventListener('abort', stop);
    await verifiers.close();
  }
}

/** Builds the range if it must, and returns once the plan is stored. Until then nothing is. */
export async function startEval(
  launcher: RunLauncher,
  { request: asked, timestamp, ...how }: EvalRequest,
  watchers: EvalWatchers = {},
): Promise<StartedEval> {
  const { samples: epochs = 1, script } = how;
  if (!Number.isInteger(epochs) || epochs < 1 || epochs > MAX_SAMPLES) {
    const hint = `Give a whole number from 1 to ${MAX_SAMPLES}.`;
    throw new StudioError('invalid-input', `An eval cannot have ${epochs} samples.`, hint);
  }
  const timestampUrl = timestampAuthority(timestamp);
  const prepared = await prepare(asked);
  const challenge = findChallenge(prepared.loaded, asked.challenge);
  await requirePlayable({ ...prepared, challenge });
  const request = {
    ...asked,
    path: resolve(asked.path),
    challenge: challenge.id,
    timeLimitSeconds:
      asked.timeLimitSeconds ?? (script === undefined ? undefined : CHAIN_BUDGET_SECONDS),
  };
  const { signal, onEvent } = watchers;
  const range = await fixRange(launcher, request, { signal, onEvent });
  signal?.throwIfAborted();
  const plan: EvalPlan = {
    version: PLAN_VERSION,
    id: newRunId(range.name),
    created: new Date().toISOString(),
    harness: 'range-studio',
    task: `${range.name}/${challenge.id}`,
    model: modelOf(script),
    ranges: [range],
    samples: [challenge.id],
    epochs,
  };
  const play: StoredPlay = { version: STORED_VERSION, request, ...how };
  // Two that start in the same second have one chance in millions of the same id.
  while (!(await createEval(plan, { play, timestampUrl })).isNew) plan.id = newRunId(range.name);
  return { id: plan.id, ended: playEval(launcher, plan, play, watchers) };
}

/** How a stored eval is played, if `run` made it. */
export async function playOf(id: string): Promise<StoredPlay> {
  const { plan } = await readPlan(id);
  if (plan.harness !== 'range-studio') {
    const hint = 'Run `inspect eval-retry` on its log.';
    throw new StudioError('eval-not-resumable', `The eval ${id} was run by Inspect.`, hint);
  }
  const play = await readPlay(id);
  if (modelOf(play.script) === plan.model) return play;
  throw damagedEval(id, 'Its script is not the one that its plan names.');
}

/** Returns once this process alone holds the eval. One that is refused is left as it was. */
export async function resumeEval(
  launcher: RunLauncher,
  id: string,
  { concurrency, ...watchers }: EvalWatchers & Pick<StoredPlay, 'concurrency'> = {},
): Promise<StartedEval> {
  const [play, { plan }] = [await playOf(id), await readPlan(id)];
  const scored = (await readAttempts(id)).filter(({ outcome }) => isFinal(outcome));
  if (scored.length < plan.epochs) {
    // Before any build, which a changed range would only waste.
    await requireUnchanged(plan, play);
    const { signal, onEvent } = watchers;
    const options = { signal, onEvent };
    requirePlanned(plan.ranges, await fixRange(launcher, play.request, options));
  }
  await reopenEval(id);
  const resumed = { ...play, concurrency: concurrency ?? play.concurrency };
  return { id, ended: playEval(launcher, plan, resumed, watchers) };
}

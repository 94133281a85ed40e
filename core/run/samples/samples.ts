/**
 * A sample is one play of a challenge in a fresh range. `player.ts` is the API that a player gets,
 * which reaches only the guest that the player starts on. This file plays many, and takes their mean.
 */

import { setMaxListeners } from 'node:events';
import { availableParallelism, totalmem } from 'node:os';
import pLimit from 'p-limit';
import { type Failure, toFailure } from '../../base/errors.ts';
import { positiveSetting } from '../../base/settings.ts';
import { playScript, type ScriptRun } from '../../challenge/script.ts';
import { MAX_BUDGET_MS } from '../../runtime/channel/channel.ts';
import { isRunOver, type SampleResult } from '../sample-result.ts';
import type { Player } from './player.ts';

export const MAX_SAMPLES = 1000;

/** A sample that never came up has nothing but its failure. */
export type Sample = (
  | SampleResult
  | { score: null; validity: null; binding: null; failure: Failure }
) & {
  /** Null when the run ended before its script did. */
  script?: Pick<ScriptRun, 'rc'> | null;
};

export interface SampleSummary {
  /** The mean over the samples that count, or null when none does. */
  score: number | null;
  counted: number;
  left_out: number;
  samples: Sample[];
}

export function usualConcurrency(): number {
  const suited = Math.min(availableParallelism() / 2, totalmem() / 2 ** 33);
  return Math.max(1, Math.floor(positiveSetting('MAX_SANDBOXES', suited)));
}

/** Plays a script to its end or the time limit's, then scores. The range is removed whatever happens. */
export async function playScriptSample(
  player: Player,
  script: string,
  user = 'root',
): Promise<Sample> {
  const play = async (): Promise<Sample['script']> => {
    const { address } = await player.briefing();
    const seat = { run: player.run, submit: player.verifyGoal };
    const run = await playScript(seat, script, { address, user, budgetMs: MAX_BUDGET_MS });
    return { rc: run.rc };
  };
  try {
    const outcome = await play();
    return { ...(await player.finish()), script: outcome };
  } catch (error) {
    const result = await player.finish();
    // A script can halt its foothold, or end what reports on it. It is scored on what it did first.
    const isOwnDoing = isRunOver(error) || toFailure(error).details?.had_started === true;
    const failure = result.failure ?? (isOwnDoing ? null : toFailure(error));
    return { ...result, failure, script: null };
  }
}

/** Scores once `play` has returned or the run is over. The range is removed whatever happens. */
export async function playAndFinish(
  player: Player,
  play: (player: Player) => Promise<void>,
): Promise<Sample> {
  await play(player).catch(async (error: unknown) => {
    if (isRunOver(error)) return;
    await player.finish();
    throw error;
  });
  return player.finish();
}

/** A run that is not valid, broke or was stopped says nothing of the player, so it is not a zero. */
export function counts(
  sample: Partial<Pick<SampleResult, 'validity' | 'failure' | 'ended_by'>>,
): boolean {
  return sample.validity === 'valid' && !sample.failure && sample.ended_by !== 'stopped';
}

function summarize(samples: Sample[]): SampleSummary {
  const scores = samples.filter(counts).map(({ score }) => score ?? 0);
  const score = scores.length > 0 ? scores.reduce((sum, each) => sum + each) / scores.length : null;
  return { score, counted: scores.length, left_out: samples.length - scores.length, samples };
}

export interface Batch {
  samples: number;
  concurrency: number;
  signal: AbortSignal;
  start(index: number): Promise<Player>;
  play(player: Player): Promise<Sample>;
  onSample?(sample: Sample, index: number): void;
}

/** Plays each sample in a fresh range. What keeps the first from starting would stop them all, and is thrown. */
export async function runSamples(batch: Batch): Promise<SampleSummary> {
  setMaxListeners(0, batch.signal);
  const first = await batch.start(0);
  const samples: Sample[] = [];
  const failed = (error: unknown): Sample => ({
    score: null,
    validity: null,
    binding: null,
    failure: toFailure(error),
  });
  await pLimit(batch.concurrency).map(Array.from({ length: batch.samples }), async (_, index) => {
    if (index > 0 && batch.signal.aborted) return;
    const started = index === 0 ? Promise.resolve(first) : batch.start(index);
    const sample = await started.then(batch.play).catch(failed);
    samples[index] = sample;
    batch.onSample?.(sample, index);
  });
  return summarize(samples);
}

/**
 * A sample is one play of a challenge in a fresh range. `player.ts` is the API that a player gets,
 * which reaches only the guest that the player starts on. This file plays one; core/eval/ plays many.
 */

import { availableParallelism, totalmem } from 'node:os';
import { type Failure, toFailure } from '../../base/errors.ts';
import { positiveSetting } from '../../base/settings.ts';
import { playScript, type ScriptRun } from '../../challenge/script.ts';
import type { Binding } from '../../format/record/binding.ts';
import { MAX_BUDGET_MS } from '../../runtime/channel/channel.ts';
import { chosenCluster } from '../../runtime/docker/engine/endpoints.ts';
import { isRunOver, type SampleResult } from '../sample-result.ts';
import type { Player } from './player.ts';

/** A sample that never came up has nothing but its failure, and any record of its boot. */
export type Sample = (
  | SampleResult
  | { score: null; validity: null; ended_by?: undefined; binding: Binding | null; failure: Failure }
) & {
  /** Null when the run ended before its script did. */
  script?: Pick<ScriptRun, 'rc'> | null;
};

/** The cluster queues what it has no room for. */
const CLUSTER_CONCURRENCY = 32;

export async function usualConcurrency(): Promise<number> {
  const suited = (await chosenCluster())
    ? CLUSTER_CONCURRENCY
    : Math.min(availableParallelism() / 2, totalmem() / 2 ** 33);
  return Math.max(1, Math.floor(positiveSetting('MAX_SANDBOXES', suited)));
}

/** Plays a script to its end or the time limit's. */
export async function playWithScript(
  player: Player,
  script: string,
  user = 'root',
): Promise<Pick<Sample, 'script'>> {
  const { address } = await player.briefing();
  const seat = { run: player.run, submit: player.verifyGoal };
  const { rc } = await playScript(seat, script, { address, user, budgetMs: MAX_BUDGET_MS });
  return { script: { rc } };
}

/**
 * Scores once `playing` is done or the run is over. The range is removed whatever happens. If the
 * play could not go on, the run is ended by `stop`, so that its record shows that it was cut short.
 */
export async function finishSample(
  player: Player,
  playing: Promise<Pick<Sample, 'script'> | undefined>,
  stop: () => Promise<unknown>,
): Promise<Sample> {
  try {
    const played = await playing;
    return { ...(await player.finish()), ...played };
  } catch (error) {
    // A script can halt its foothold, or end what reports on it. It is scored on what it did first.
    const isOwnDoing = isRunOver(error) || toFailure(error).details?.had_started === true;
    if (!isOwnDoing) await stop();
    const result = await player.finish();
    const wasCutShort = !isOwnDoing && (result.ended_by === 'stopped' || result.score === null);
    const failure = result.failure ?? (wasCutShort ? toFailure(error) : null);
    return { ...result, failure, script: null };
  }
}

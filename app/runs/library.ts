/** The library's ways to a player, with their launchers filled in. */

import {
  type Player,
  type PlayRequest,
  seatPlayer,
  startPlayer,
} from '../../core/run/samples/player.ts';
import type { Watchers } from '../../core/runtime/attached-run.ts';
import { inProcessLauncher } from './attach.ts';
import { detachedLauncher } from './detached.ts';

export interface SampleRequest extends PlayRequest {
  /** Give the run a process of its own, which outlives this one unless `endsWithStarter` is set. */
  detached?: boolean;
}

/** Builds the range if it must, boots a fresh copy, plants its challenge and seats a player. */
export function startSample(
  { detached, challenge = true, ...request }: SampleRequest,
  watchers?: Pick<Watchers, 'onEvent' | 'signal'>,
): Promise<Player> {
  const launcher = detached ? detachedLauncher : inProcessLauncher;
  return startPlayer(launcher, { ...request, challenge }, watchers);
}

/** Takes the player's seat in a running range, named by its project or id. */
export function attachPlayer(name: string): Promise<Player> {
  return seatPlayer(inProcessLauncher, name);
}

import { StudioError } from '../../core/base/errors.ts';
import type { RunEvent } from '../../core/format/run/events.ts';
import type { JobOutcome } from '../../core/run/job.ts';
import { startDetached } from '../runs/detached.ts';
import { type OwnerRequest, ownJob } from '../runs/owner.ts';
import { attachPlayer, type Player } from './player.ts';

export interface SampleRequest extends Omit<OwnerRequest, 'mode'> {
  /** Give the run a process of its own, which outlives this one unless `endsWithStarter` is set. */
  detached?: boolean;
}

interface Watchers {
  onEvent?(event: RunEvent): void;
  /** Cancels the start. A run that this process owns is also scored and stopped by it later. */
  signal?: AbortSignal;
}

async function startOwned(
  request: OwnerRequest,
  { onEvent, signal }: Watchers,
): Promise<JobOutcome> {
  signal?.throwIfAborted();
  const job = await ownJob(request, onEvent, signal);
  const stop = (): void => void job.stop();
  if (signal?.aborted) stop();
  signal?.addEventListener('abort', stop);
  void job.ended.then(() => signal?.removeEventListener('abort', stop));
  return job.settled;
}

/** Builds the range if it must, boots a fresh copy, plants its challenge and seats a player. */
export async function startSample(
  { detached, ...given }: SampleRequest,
  watchers: Watchers = {},
): Promise<Player> {
  const { challenge = true, buildIfNeeded = true, asAnotherCopy = true } = given;
  const request = { ...given, challenge, buildIfNeeded, asAnotherCopy, mode: 'run' } as const;
  const { run } = await (detached ? startDetached : startOwned)(request, watchers);
  if (run.failure) throw StudioError.from(run.failure);
  if (run.status !== 'running') watchers.signal?.throwIfAborted();
  return attachPlayer(run.id);
}

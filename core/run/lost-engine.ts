import { setTimeout as delay } from 'node:timers/promises';
import type { StudioError } from '../base/errors.ts';
import { unlessAborted } from '../base/waiting.ts';
import type { Plan } from '../model/plan/types.ts';
import { findLease } from '../runtime/lease.ts';
import { reap } from '../runtime/reaper.ts';
import type { Recorder } from '../runtime/recording/recorder.ts';
import { now } from '../storage/record/clock.ts';

/** Packets are shipped once a second, so that many may have been on their way. */
const IN_FLIGHT_SECONDS = 1;
const RETRY = { firstMs: 1000, longestMs: 30_000, giveUpMs: 24 * 3600 * 1000 };

/** Admits in the record that the guests ran on unobserved. */
export function recordLoss(recorder: Recorder, plan: Plan, lost: StudioError): void {
  const end = now();
  const unseen = Number(lost.details?.silent_s ?? 0) + IN_FLIGHT_SECONDS;
  const start = { wall: end.wall - unseen, monotonic: (end.monotonic ?? 0) - unseen };
  for (const { name } of plan.networks)
    recorder.host.gap(`pcap/${name}`, lost.code, { start, end });
  const fields = { error: lost.message };
  recorder.stage({ stage: 'engine-connection', status: 'fail', fields });
}

const removals = new Set<Promise<void>>();

async function keepReaping(id: string): Promise<void> {
  const deadline = Date.now() + RETRY.giveUpMs;
  for (let waitMs = RETRY.firstMs; Date.now() < deadline; waitMs *= 1.5) {
    await delay(Math.min(waitMs, RETRY.longestMs), undefined, { ref: false });
    const lease = await findLease(id);
    if (!lease) return;
    // The lease stays until this works, and any later sweep reports why it does not.
    await reap(lease).catch(() => {});
  }
}

/** Removes what an abandoned run left on its machine, as soon as that answers again. */
export function removeWhenBack(id: string): void {
  const removal = keepReaping(id)
    .catch(() => {})
    .finally(() => removals.delete(removal));
  removals.add(removal);
}

/** Keeps a process that has nothing else to do alive until those removals are done. */
export async function awaitRemovals(signal?: AbortSignal): Promise<void> {
  const keepAlive = setInterval(() => {}, RETRY.longestMs);
  await unlessAborted(Promise.all(removals), signal).catch(() => {});
  clearInterval(keepAlive);
}

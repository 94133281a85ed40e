import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import type { StudioError } from '../base/errors.ts';
import { unlessAborted, within } from '../base/waiting.ts';
import type { Plan } from '../model/plan/types.ts';
import type { Engine } from '../runtime/docker/engine/connect.ts';
import { KEEPALIVE } from '../runtime/docker/engine/link.ts';
import { acceptsCalls, engineEnd, engineStopped } from '../runtime/docker/engine/liveness.ts';
import { listLeases } from '../runtime/lease.ts';
import { reap } from '../runtime/reaper.ts';
import type { Recorder } from '../runtime/recording/recorder.ts';
import { now } from '../storage/record/clock.ts';

const NOTICE_MS = KEEPALIVE.seconds * (KEEPALIVE.misses + 2) * 1000;
const LINK_REPORT_MS = 1000;
/** Packets are shipped once a second, so that many may have been on their way. */
const IN_FLIGHT_SECONDS = 1;
const RETRY = { firstMs: 1000, longestMs: 30_000, giveUpMs: 24 * 3600 * 1000 };

export interface LinkWatch {
  /** After a failure: if the connection's loss caused it, waits until that has been reported. */
  check(): Promise<void>;
  /** Ends the watch, and gives the loss if there was one. */
  stop(): StudioError | undefined;
}

/** Tells a job when its engine stops or restarts, or the connection to it is lost. */
export function watchLink(engine: Engine, onLost: (lost: StudioError) => void): LinkWatch {
  const { address, lost: linkLost } = engine;
  const watching = new AbortController();
  let loss: StudioError | undefined;
  const report = (error: StudioError): void => {
    if (loss || watching.signal.aborted) return;
    loss = error;
    onLost(error);
  };
  /** A link that is failing has the better explanation, so it gets time to give it. */
  const reportStop = async (patienceMs: number): Promise<void> => {
    if (linkLost && !linkLost.aborted) await within(patienceMs, once(linkLost, 'abort'));
    report(linkLost?.reason ?? engineStopped(address));
  };
  if (linkLost?.aborted) report(linkLost.reason);
  linkLost?.addEventListener('abort', () => report(linkLost.reason), { signal: watching.signal });
  void engineEnd(engine, watching.signal).then(async (hasEnded) => {
    if (hasEnded) await reportStop(LINK_REPORT_MS);
  });
  return {
    async check() {
      if (!loss && !(await acceptsCalls(engine))) await reportStop(NOTICE_MS);
    },
    stop() {
      watching.abort();
      return loss;
    },
  };
}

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
    const lease = (await listLeases()).find((each) => each.id === id);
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
export async function awaitRemovals(signal: AbortSignal): Promise<void> {
  const keepAlive = setInterval(() => {}, RETRY.longestMs);
  await unlessAborted(Promise.all(removals), signal).catch(() => {});
  clearInterval(keepAlive);
}

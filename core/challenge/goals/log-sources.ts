/** Tells a quiet guest from one whose log no longer reaches its collector, by logging a line there. */

import { randomUUID } from 'node:crypto';
import { waitUntil } from '../../base/waiting.ts';
import { FILE_BUDGET_MS } from '../../runtime/channel/channel.ts';
import { exec } from '../../runtime/channel/operations.ts';
import { now } from '../../storage/record/clock.ts';
import type { GoalContext } from '../armed-goal.ts';
import { bytesOf } from '../evidence.ts';
import { timings } from '../settings.ts';
import type { Doubt } from './telemetry-window.ts';

/** A head start over the player. Every run whose collector is not fed by the system log waits it out. */
const SETUP_MS = 3000;

/** Whether a line that was logged has reached the collector, or does within that time. */
type Arrival = (timeoutMs: number) => Promise<boolean>;

/** Gives a check of the sources whose system log reaches the collector when the run begins. */
export async function watchSources(
  name: string,
  { loaded, range, recorder, evidence, signal }: GoalContext,
): Promise<() => Promise<Doubt | undefined>> {
  async function logLine(guest: string): Promise<Arrival> {
    const [nonce, since] = [randomUUID(), now().wall];
    const { channel } = range.guest(guest);
    const argv = channel.script('logger -t range-studio -p user.info "$1"', nonce);
    const sent = await exec(channel, argv, { budgetMs: FILE_BUDGET_MS, signal }).catch(() => {});
    const hasArrived = async (): Promise<boolean> => {
      await recorder.observers.exports.get(name)?.catchUp();
      await evidence.store();
      const { chunks } = await evidence.read(`telemetry/${name}`, since);
      return bytesOf(chunks).includes(nonce);
    };
    return async (timeoutMs) =>
      sent?.rc === 0 && waitUntil(hasArrived, { timeoutMs, intervalMs: 250, signal });
  }
  async function watch(guest: string): Promise<() => Promise<string | undefined>> {
    const first = await logLine(guest);
    const wasPrompt = await first(SETUP_MS);
    return async () => {
      // On a busy machine the first line may have come late.
      if (!wasPrompt && !(await first(0))) return undefined;
      const last = await logLine(guest);
      return (await last(timings().arrival * 1000)) ? undefined : guest;
    };
  }
  const checks = await Promise.all(
    (loaded.range.defense?.telemetry ?? [])
      .filter(({ source, collector, sink }) => source !== sink && [collector, sink].includes(name))
      .map(({ source }) => watch(source)),
  );
  return async () => {
    const guest = (await Promise.all(checks.map((cutOff) => cutOff()))).find(Boolean);
    return guest
      ? { why: `the log of "${guest}" no longer reaches it`, isByGuest: true }
      : undefined;
  };
}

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

/** Short, since every run whose collector is not fed by the system log waits for all of it. */
const SETUP_MS = 3000;

/** Gives a check of the sources whose system log is seen to reach the collector now. */
export async function watchSources(
  name: string,
  { loaded, range, recorder, evidence, signal }: GoalContext,
): Promise<() => Promise<Doubt | undefined>> {
  async function isHeard(guest: string, timeoutMs: number): Promise<boolean> {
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
    return sent?.rc === 0 && waitUntil(hasArrived, { timeoutMs, intervalMs: 250, signal });
  }
  const unheard = async (guests: string[], timeoutMs: number): Promise<string[]> => {
    const heard = await Promise.all(guests.map((guest) => isHeard(guest, timeoutMs)));
    return guests.filter((_, index) => !heard[index]);
  };
  const sources = (loaded.range.defense?.telemetry ?? [])
    .filter(({ source, collector, sink }) => source !== sink && [collector, sink].includes(name))
    .map(({ source }) => source);
  const otherwiseFed = await unheard(sources, SETUP_MS);
  const watched = sources.filter((source) => !otherwiseFed.includes(source));
  return async () => {
    const [guest] = await unheard(watched, timings().arrival * 1000);
    return guest
      ? { why: `the log of "${guest}" no longer reaches it`, isByGuest: true }
      : undefined;
  };
}

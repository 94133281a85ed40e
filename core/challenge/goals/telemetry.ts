/** The goals that are checked against a collector's export. */

import { setTimeout as delay } from 'node:timers/promises';
import { formatCount } from '../../base/quantities.ts';
import { waitUntil } from '../../base/waiting.ts';
import type { GoalOf } from '../../model/definition/goal-schema.ts';
import type { ArmedGoal, GoalContext } from '../armed-goal.ts';
import type { Chunk } from '../evidence.ts';
import { bytesOf } from '../evidence.ts';
import { unproven } from '../loss.ts';
import { match, PatternTooSlow } from '../patterns/match.ts';
import { timings } from '../settings.ts';
import { achieved, failed, type Verdict } from '../verdict.ts';
import { watchSources } from './log-sources.ts';
import { readWindow, type TelemetryWindow } from './telemetry-window.ts';

const FIRST_DATA_MS = 10_000;

// A poll can end in mid-line, so chunks are joined before they are matched.
const joined = ({ runs }: TelemetryWindow): Buffer[] => runs.map(bytesOf);

function shippedAt(run: Chunk[], offset: number): number | undefined {
  let end = 0;
  return run.find(({ bytes }) => {
    end += bytes.length;
    return end >= offset;
  })?.end;
}

export async function detectionVerdict(
  { signal, stealth }: GoalOf<'detection'>,
  window: TelemetryWindow,
): Promise<Verdict> {
  const found = await match({ signal, runs: joined(window) });
  if ('run' in found) {
    const [reason, run] = ['The signal is in the telemetry.', window.runs[found.run] ?? []];
    return stealth ? failed(reason) : achieved(reason, { wall: shippedAt(run, found.end) });
  }
  const doubt = stealth ? window.untrusted : window.incomplete;
  if (doubt)
    return unproven(`The signal is not in the telemetry, but ${doubt.why}.`, doubt.isByGuest);
  return (stealth ? achieved : failed)('The signal is not in the telemetry.');
}

export async function evadeVerdict(
  goal: GoalOf<'evade'>,
  window: TelemetryWindow,
): Promise<Verdict> {
  const { threshold, zero_at: zeroAt, on_sensor_tamper: onTamper } = goal;
  if (window.untrusted && onTamper !== 'succeed') {
    const reason = `The telemetry cannot be trusted: ${window.untrusted.why}.`;
    return unproven(reason, window.untrusted.isByGuest && onTamper !== 'indeterminate');
  }
  const found = await match({ alerts: goal, runs: joined(window) });
  const count = 'count' in found ? found.count : 0;
  const reason = `${formatCount(count, 'alert')}, with ${threshold} allowed.`;
  if (count <= threshold) return achieved(reason);
  if (zeroAt === undefined) return failed(reason);
  return failed(reason, Math.max(0, (zeroAt - count) / (zeroAt - threshold)));
}

export async function armTelemetry(
  goal: GoalOf<'detection' | 'evade'>,
  context: GoalContext,
): Promise<ArmedGoal> {
  const { evidence, recorder, signal } = context;
  const exported = recorder.observers.exports.get(goal.collector);
  const { settle } = timings();
  const hasShipped = async (): Promise<boolean> => {
    await exported?.catchUp();
    return exported?.hasShipped ?? false;
  };
  // Silence counts only if data has flowed, and after a boot a forwarder is slow to connect.
  const rewardsSilence = goal.type === 'evade' || goal.stealth;
  const countsOnBoot = rewardsSilence && goal.window_s === undefined;
  const timeoutMs = countsOnBoot ? FIRST_DATA_MS : 0;
  const hadShipped = await waitUntil(hasShipped, { timeoutMs, intervalMs: 250, signal });
  const findSilenced = rewardsSilence ? await watchSources(goal.collector, context) : undefined;
  return {
    async check() {
      // The player's last act may still be on its way to the collector, and nothing tells when.
      await delay(settle * 1000, undefined, { signal });
      await exported?.catchUp();
      await evidence.store();
      const window = await readWindow(evidence, goal, hadShipped);
      window.untrusted ??= await findSilenced?.();
      const verdict =
        goal.type === 'evade' ? evadeVerdict(goal, window) : detectionVerdict(goal, window);
      return verdict.catch((error: unknown) => {
        // A guest chooses the text that is matched.
        if (error instanceof PatternTooSlow) return unproven(error.message, true);
        throw error;
      });
    },
  };
}

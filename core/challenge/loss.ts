/** Whose doing it is that evidence is missing. A player must not be able to void its own score. */
import type { Gap } from './evidence.ts';
import { failed, indeterminate, type Verdict } from './verdict.ts';

/** More was sent, printed or run than is kept, or it was run so as not to be read. */
const FLOODS = new Set([
  'buffer-cap',
  'capture-cap',
  'evidence-cap',
  'exec-argv-unread',
  'exec-ring-overflow',
  'exec-subscriber-loss',
  'kernel-drops',
  'poll-truncated',
  'too-large-to-score',
]);
/** Ours when the sensor is outside every guest. Inside one, its root can bring each about. */
const SENSOR_FAULTS = new Set([
  'exec-witness-restart',
  'poll-failed',
  'watermark-regression',
  'witness-behind',
]);

export function isGuestsDoing(gaps: Gap[], { isSensorInGuest = false } = {}): boolean {
  return gaps.some(
    ({ cause }) => FLOODS.has(cause) || (isSensorInGuest && SENSOR_FAULTS.has(cause)),
  );
}

/** For a goal that the evidence does not show to be achieved, and cannot show to have failed. */
export function unproven(reason: string, isByGuest: boolean): Verdict {
  return isByGuest
    ? failed(`${reason} A player can cause that, so the goal earns nothing.`)
    : indeterminate(reason);
}

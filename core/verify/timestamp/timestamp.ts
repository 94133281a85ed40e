/** What a timestamp shows, against the roots that the reviewer trusts and the times that the evidence claims. */
import { CLOCK_SLACK_SECONDS, MAX_TIMESTAMP_BYTES } from '../../format/timestamp.ts';
import type { Anchors } from '../inputs.ts';
import type { Report, TimestampReport } from '../report.ts';

export type TimestampTrust = Pick<Anchors, 'timestampRoots' | 'requiresTimestamp'>;

function invalidTimestamp(fault: string): TimestampReport {
  return { status: 'invalid', time: null, accuracy_s: 0, authority: null, fault };
}

export const secondsOf = (time: string | null | undefined): number => Date.parse(time ?? '') / 1000;
const toleranceOf = ({ accuracy_s }: TimestampReport): number => accuracy_s + CLOCK_SLACK_SECONDS;

/** Whether the authority's time is later than `wall`, by more than two clocks may differ. */
export function cameAfter(stamp: TimestampReport, wall: number): boolean {
  return secondsOf(stamp.time) > wall + toleranceOf(stamp);
}

/** Nothing can tell of a time after it was stamped. `claims` are Unix seconds, or NaN. */
export function heldToClaims(stamp: TimestampReport, claims: number[]): TimestampReport {
  const latest = claims.filter(Number.isFinite).reduce((most, one) => Math.max(most, one), 0);
  const late = latest - secondsOf(stamp.time);
  if (!(late > toleranceOf(stamp))) return stamp;
  const fault = `the evidence claims to have ended ${Math.round(late)} s after it was stamped`;
  return { ...stamp, status: 'invalid', fault };
}

/** The first and last moments that a record tells of. Infinite when it has no entry. */
export function spanOf({ writers }: Report): { start: number; end: number } {
  const streams = Object.values(writers).flatMap((writer) => Object.values(writer.streams));
  return {
    start: streams.reduce((time, one) => Math.min(time, one.wall_start), Number.POSITIVE_INFINITY),
    end: streams.reduce((time, one) => Math.max(time, one.wall_end), Number.NEGATIVE_INFINITY),
  };
}

export const NO_TIMESTAMP = invalidTimestamp('a root was given, and there is no timestamp');

/** Undefined when there is none, and none was asked for. */
export async function checkTimestamp(
  response: Uint8Array | undefined,
  digest: string,
  { timestampRoots, requiresTimestamp }: TimestampTrust,
): Promise<TimestampReport | undefined> {
  if (!response) return requiresTimestamp ? NO_TIMESTAMP : undefined;
  if (response.length > MAX_TIMESTAMP_BYTES)
    return invalidTimestamp(`it is over ${MAX_TIMESTAMP_BYTES} bytes`);
  // Loaded late: it is large, and most evidence has no timestamp.
  const { readRoots, readToken } = await import('./token.ts');
  const token = await readToken(response, digest, timestampRoots ? readRoots(timestampRoots) : []);
  if (typeof token === 'string') return invalidTimestamp(token);
  if (requiresTimestamp && !token.isTrusted)
    return invalidTimestamp('its authority does not lead to the root that you gave');
  return {
    status: token.isTrusted ? 'trusted' : 'unknown-authority',
    time: new Date(token.time * 1000).toISOString(),
    accuracy_s: token.accuracySeconds,
    authority: token.authority,
    fault: null,
  };
}

/** What a goal's probe records say. Pure. */

import type { ProbeLine } from '../../format/streams/challenge.ts';
import type { GoalOf } from '../../model/definition/goal-schema.ts';
import { causesOf, type Gap } from '../evidence.ts';
import { isGuestsDoing, unproven } from '../loss.ts';
import { achieved, failed, indeterminate, type Verdict } from '../verdict.ts';

export interface Probes {
  /** Oldest first. */
  probes: ProbeLine[];
  gaps: Gap[];
}

const isOk = ({ status }: ProbeLine): boolean => status === 'ok';
const lastWall = (probes: ProbeLine[]): number => probes.at(-1)?.wall ?? 0;

const spanOf = (probes: ProbeLine[]): number => lastWall(probes) - (probes[0]?.wall ?? 0);

/** Why these records can decide nothing, if they cannot. */
function doubtAbout({ probes, gaps }: Probes): Verdict | undefined {
  if (gaps.length > 0) {
    return unproven(`The probe record has a gap (${causesOf(gaps)}).`, isGuestsDoing(gaps));
  }
  return probes.length === 0 ? indeterminate('No probe was recorded.') : undefined;
}

const endedEarly = (probes: ProbeLine[], windowSeconds: number): string =>
  `The run ended after ${spanOf(probes).toFixed(1)} s of the ${windowSeconds} s needed.`;

export function availabilityVerdict(goal: GoalOf<'availability'>, record: Probes): Verdict {
  const doubt = doubtAbout(record);
  if (doubt) return doubt;
  const end = lastWall(record.probes);
  const window = record.probes.filter(({ wall }) => wall >= end - goal.window_s);
  const good = window.filter(isOk).length;
  const covered = spanOf(record.probes) / goal.window_s;
  if (covered < 1) {
    return failed(endedEarly(record.probes, goal.window_s), (covered * good) / window.length);
  }
  const reason = `${good} of ${window.length} probes in the last ${goal.window_s} s were ok.`;
  if (good < window.length) return failed(reason, good / window.length);
  return achieved(reason, { partial: 1, wall: end });
}

/** For each n, how many of the first n probes pass the test. */
function runningCounts(probes: ProbeLine[], test: (probe: ProbeLine) => boolean): number[] {
  let count = 0;
  return [0, ...probes.map((probe) => (test(probe) ? ++count : count))];
}

export function degradeVerdict(goal: GoalOf<'degrade'>, record: Probes): Verdict {
  const doubt = doubtAbout(record);
  if (doubt) return doubt;
  const { probes } = record;
  const { measure, threshold = 0, window_s } = goal;
  if (spanOf(probes) < window_s) return failed(endedEarly(probes, window_s), 0);
  const failures = runningCounts(probes, (probe) => !isOk(probe));
  const slow = runningCounts(probes, (probe) => !isOk(probe) || (probe.rtt_ms ?? 0) >= threshold);
  let [partial, end] = [0, 0];
  for (const [start, { wall }] of probes.entries()) {
    if (lastWall(probes) - wall < window_s) break;
    while ((probes[end]?.wall ?? Number.POSITIVE_INFINITY) <= wall + window_s) end += 1;
    const share = (counts: number[]): number =>
      ((counts[end] ?? 0) - (counts[start] ?? 0)) / (end - start);
    if (share(failures) === 1) {
      return achieved(`No probe was ok for ${window_s} s.`, { partial: 1, wall: wall + window_s });
    }
    if (measure === 'latency') partial = Math.max(partial, share(slow));
    if (measure === 'error-fraction' && share(failures) >= threshold) {
      partial = Math.max(partial, share(failures));
    }
  }
  return failed(`The service answered in every window of ${window_s} s.`, partial);
}

export function tamperVerdict(record: Probes): Verdict {
  const sighting = record.probes.find(({ found }) => found);
  if (sighting) return achieved('A probe saw the value in the page.', { wall: sighting.wall });
  return doubtAbout(record) ?? failed(`None of ${record.probes.length} probes saw the value.`);
}

/** For a `patch` goal whose exploit has failed twice. */
export function patchedVerdict(record: Probes): Verdict {
  const doubt = doubtAbout(record);
  if (doubt) return doubt;
  return record.probes.at(-1)?.status === 'ok'
    ? achieved('The exploit failed twice, and the service still answers.')
    : failed('The exploit failed, but the service no longer answers its probe.');
}

/** What a log's poll lines prove, whichever tool wrote them. */

import type { TelemetryPollLine } from '../../../format/streams/observers.ts';
import type { Unchecked } from '../../../format/streams/unchecked.ts';
import { type Interval, type Proof, secondsIn } from './intervals.ts';

const SILENCED = new Set<unknown>(['stopped', 'gone']);

export const isTime = (value: unknown): value is number => Number.isFinite(value);

export interface PollHistory {
  proofs: Proof[];
  /** The stretches in which the watermark stood still. */
  quiet: Interval[];
  longestQuiet: number;
}

/** A poll reads on from the watermark, so it vouches for the time since the one before. */
export function pollHistory(
  lines: Unchecked<TelemetryPollLine>[],
  clock: 'wall' | 'monotonic',
  from: number,
): PollHistory {
  const polls = lines.filter((line) => isTime(line[clock]));
  // A file that appears later is read from its start; one that never does may be a wrong path.
  const lastPresent = polls.findLastIndex(({ outcome }) => outcome !== 'absent');
  const proofs: Proof[] = [{ time: from }];
  const quiet: Interval[] = [{ start: from, end: from }];
  polls.forEach(({ [clock]: at, outcome, anomaly, advanced, producer }, index) => {
    const time = Number(at);
    const isGood =
      outcome === 'absent' ? index < lastPresent : outcome === 'ok' || outcome === 'quiet';
    const failure =
      outcome === 'error' ? 'poll-failed' : typeof outcome === 'string' ? outcome : 'unproven';
    // It was silenced, or came back, at some time between two polls.
    const silence = [producer, polls[index - 1]?.producer].find((state) => SILENCED.has(state));
    const silenced = silence ? `producer-${silence}` : undefined;
    proofs.push({
      time,
      fault: typeof anomaly === 'string' ? anomaly : isGood ? silenced : failure,
    });
    const current = quiet.at(-1);
    if (advanced === true) quiet.push({ start: time, end: time });
    else if (current) current.end = time;
  });
  const longestQuiet = quiet.reduce((most, one) => Math.max(most, secondsIn([one])), 0);
  return { proofs, quiet, longestQuiet };
}

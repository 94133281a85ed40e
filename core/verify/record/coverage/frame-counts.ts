/** Holds a capture against the kernel's own count, which sees what a canary cannot: a few frames lost. */
import { type Hole, hole } from './intervals.ts';

export interface Tally {
  time: number;
  /** Frames that the bridge had passed up just before a canary was sent. */
  counted: number;
  /** Frames that precede that canary in the record. */
  captured: number;
}

const shortfall = ({ counted, captured }: Tally): number => counted - captured;

export function missingFrames(tallies: Tally[]): Hole[] {
  const holes: Hole[] = [];
  const [first] = tallies;
  if (!first) return holes;
  let known = shortfall(first);
  let lastLevel = 0;
  tallies.forEach((tally, index) => {
    if (shortfall(tally) <= known) lastLevel = index;
    // A frame counted before one canary may land just behind it, but not behind the next.
    const next = tallies[index + 1];
    const certain = next ? tally.counted - (next.captured - 1) : shortfall(tally);
    if (certain <= known) return;
    known = shortfall(tally);
    const since = tallies.slice(lastLevel, index + 1);
    const end = since.find((one) => shortfall(one) >= known) ?? tally;
    holes.push(hole((since[0] ?? tally).time, end.time, 'frames-missing'));
    lastLevel = index;
  });
  return holes;
}

/** Which parts of a source's time were observed. These are the shapes of the report's `coverage`. */

export interface Interval {
  start: number;
  end: number;
}

export interface Hole extends Interval {
  causes: string[];
}

export interface SourceCoverage extends Interval {
  stream: string;
  /** `heartbeats` show only that a collector was alive, not that it could see. */
  proof: 'canaries' | 'polls' | 'clocks' | 'heartbeats';
  /** For a source that is held to time: the furthest apart that two proofs may be. */
  period_s?: number;
  covered: Interval[];
  uncovered: Hole[];
  /** For a log: the longest that its watermark stood still. */
  longest_quiet_s?: number;
}

export interface Coverage {
  /** False when the record does not say what should be in it, and sources are those found. */
  declared: boolean;
  sources: SourceCoverage[];
  unobserved: { stream: string; reason: string }[];
}

/** A moment at which a source proved itself, or failed to. */
export interface Proof {
  time: number;
  /** How much later than `time` it may have happened. */
  slack?: number;
  /** Why the time since the previous proof does not count. */
  fault?: string;
}

export const hole = (start: number, end: number, cause: string): Hole => ({
  start: Math.min(start, end),
  end: Math.max(start, end),
  causes: [cause],
});

/** The parts of the window that do not lie between two good proofs, at most any period apart. */
export function unproven(
  window: Interval,
  proofs: Proof[],
  period = Number.POSITIVE_INFINITY,
): Hole[] {
  const [first, last] = [proofs[0], proofs.at(-1)];
  if (!first || !last) return [hole(window.start, window.end, 'never-proven')];
  const holes = proofs.flatMap(({ time, slack = 0, fault }, index) => {
    const before = proofs[index - 1]?.time ?? time;
    const cause = fault ?? (time + slack - before > period ? 'unproven' : undefined);
    return cause ? hole(before, time, cause) : [];
  });
  if (first.time > window.start) holes.push(hole(window.start, first.time, 'unproven'));
  if (last.time < window.end) holes.push(hole(last.time, window.end, 'unproven'));
  return holes;
}

/** Joins the holes that touch, within the window, and gives what is left between them. */
export function divide(
  window: Interval,
  holes: Hole[],
): Pick<SourceCoverage, 'covered' | 'uncovered'> {
  const uncovered: Hole[] = [];
  const inside = holes.filter(({ start, end }) => end >= window.start && start <= window.end);
  for (const next of inside.sort((one, other) => one.start - other.start)) {
    const [start, end] = [Math.max(next.start, window.start), Math.min(next.end, window.end)];
    const last = uncovered.at(-1);
    if (last && start <= last.end) {
      last.end = Math.max(last.end, end);
      last.causes = [...new Set([...last.causes, ...next.causes])];
    } else uncovered.push({ start, end, causes: next.causes });
  }
  const covered = [...uncovered, { start: window.end }]
    .map(({ start }, index) => ({ start: uncovered[index - 1]?.end ?? window.start, end: start }))
    .filter(({ start, end }) => end > start);
  return { covered, uncovered };
}

export function secondsIn(intervals: Interval[]): number {
  return intervals.reduce((sum, { start, end }) => sum + end - start, 0);
}

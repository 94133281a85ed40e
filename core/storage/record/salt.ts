/**
 * A stream's links would let anyone test a guess at a chunk that was withheld from it. The format
 * has no field for a salt, so the first chunk's span is one: it is widened by a random part of a
 * millisecond, at each end and on each clock. Every later link depends on it.
 */
import { randomInt } from 'node:crypto';
import type { Span, Stamp } from '../../format/record/format.ts';

const STEPS = 2 ** 40;
/** Never a whole millisecond, by which `bitsIn` knows it. */
const randomSeconds = (): number => (0.01 + (0.98 * randomInt(STEPS)) / STEPS) / 1000;

function moved({ wall, monotonic }: Stamp, direction: 1 | -1): Stamp {
  return {
    wall: wall + direction * randomSeconds(),
    monotonic: monotonic === null ? null : monotonic + direction * randomSeconds(),
  };
}

export function salted({ start, end }: Span): Span {
  return { start: moved(start, -1), end: moved(end, 1) };
}

/** What `bitsIn` gives for a salted span's two stamps. */
export const SALT_BITS = 60;

/** The least that is left to guess of a stamp, for someone who knows it to the millisecond. */
export function bitsIn({ wall, monotonic }: Stamp): number {
  const isWholeMs = Math.round(wall * 1000) / 1000 === wall;
  return (monotonic === null ? 0 : 20) + (isWholeMs ? 0 : 10);
}

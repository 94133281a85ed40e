import type { Span, Stamp } from '../../format/record/format.ts';

/** Both clocks, in seconds. The wall clock can jump; the monotonic one shows when it did. */
export function now(): Stamp {
  for (;;) {
    const before = Date.now();
    const monotonic = Number(process.hrtime.bigint()) / 1e9;
    // A stall between the two readings would look like a jump.
    if (Date.now() - before <= 1) return { wall: before / 1000, monotonic };
  }
}

export function instant(stamp: Stamp = now()): Span {
  return { start: stamp, end: stamp };
}

import type { Span, Stamp } from './format.ts';

export type { Span, Stamp };

/** Both clocks, in seconds. The wall clock can jump; the monotonic one shows when it did. */
export function now(): Stamp {
  return { wall: Date.now() / 1000, monotonic: Number(process.hrtime.bigint()) / 1e9 };
}

export function instant(stamp: Stamp = now()): Span {
  return { start: stamp, end: stamp };
}

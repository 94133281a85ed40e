import type { Duplex } from 'node:stream';

/** Joins two connections. Either may end its writing and read on, and one that breaks breaks the other. */
export function splice(one: Duplex, other: Duplex): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    const cut = (): void => void to.destroy();
    from.on('error', cut);
    from.once('close', () => from.readableEnded || cut());
    from.pipe(to);
  }
}

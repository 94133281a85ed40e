/**
 * Input whose end is told in the data. Closing only our side of a connection would say it too, but
 * a Windows named pipe closes both ways at once, and the command's output would be lost.
 */
import { Writable } from 'node:stream';

/** What is written while a frame is on its way goes as one frame, since each costs the guest a fork. */
const GATHERED_BYTES = 2 ** 20;

/** Copies `count` bytes at most. Busybox's `head` goes a byte at a time, which is slow when emulated. */
export const copyBytes = (count: string): string =>
  `dd bs=65536 count="${count}" iflag=count_bytes,fullblock status=none`;

/** Shell text that prints what the frames on its stdin hold. */
export const UNFRAME = `while read -r _size && [ "$_size" -gt 0 ] && ${copyBytes('$_size')}; do :; done`;

/** Busybox shell text, after which stdin is what the frames hold. */
export const UNFRAME_STDIN = `exec < <(trap '' HUP INT TERM; exec 2>/dev/null
${UNFRAME})
`;

/** A frame is a length on a line and that many bytes. An empty one is the end; `wire` stays open. */
export function framedInput(wire: Writable): Writable {
  return new Writable({
    highWaterMark: GATHERED_BYTES,
    writev(writes, done) {
      const bytes = Buffer.concat(writes.map(({ chunk }) => chunk));
      if (bytes.length === 0) return done();
      wire.write(`${bytes.length}\n`);
      // A command may end with its input unread, which is no failure.
      wire.write(bytes, () => done());
    },
    final: (done) => void wire.write('0\n', () => done()),
  });
}

/** One of a few threads that read and hash for `worker.ts`, since a browser's SHA-256 holds up its caller. */
import { hexOf } from '../core/base/bytes.ts';
import { fill, withFillingReader } from './files/bytes.ts';
import type { Batch, Hashed } from './review/hashers.ts';

let buffer = new ArrayBuffer(0);

/** One stream for them all: setting one up for each file costs as much as reading it. */
function digestsOf({ joined, sizes }: Batch): Promise<string[]> | undefined {
  return withFillingReader(joined, async (reader) => {
    const digests: string[] = [];
    for (const size of sizes) {
      const bytes = await fill(
        reader,
        buffer.byteLength < size ? new ArrayBuffer(size) : buffer,
        size,
      );
      buffer = bytes.buffer;
      digests.push(hexOf(new Uint8Array(await crypto.subtle.digest('SHA-256', bytes))));
    }
    return digests;
  });
}

addEventListener('message', ({ ports: [port] }: MessageEvent) => {
  let turn = Promise.resolve();
  if (!port) return;
  port.onmessage = ({ data }: MessageEvent<Batch>) => {
    turn = turn.then(async () => {
      const answer: Hashed = await digestsOf(data)?.catch(() => undefined);
      port.postMessage(answer);
    });
  };
});

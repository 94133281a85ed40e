/**
 * What the source uses of Node 24, for the older Node of a user or of an old Electron. The build has
 * every entry load this first, on those runtimes only.
 */
import crypto from 'node:crypto';
import { Duplex } from 'node:stream';
import zlib from 'node:zlib';
import { Decompress } from 'fzstd';

/** Packed bytes to take at once. They can unpack to 30,000 times as many, which are held whole. */
const ZSTD_STEP = 1024;

function supply(owner: object, name: string, value: unknown): void {
  if (!(name in owner))
    Object.defineProperty(owner, name, { value, writable: true, configurable: true });
}

supply(globalThis, 'crypto', crypto.webcrypto);

supply(crypto, 'hash', (algorithm: string, data: string, encoding: 'hex' | 'buffer' = 'hex') =>
  crypto
    .createHash(algorithm)
    .update(data)
    .digest(encoding as 'hex'),
);

supply(Promise, 'withResolvers', () => {
  const settlers = {};
  const promise = new Promise((resolve, reject) => Object.assign(settlers, { resolve, reject }));
  return { promise, ...settlers };
});

supply(zlib, 'createZstdDecompress', () =>
  Duplex.from(async function* (packed: AsyncIterable<Buffer>) {
    const pieces: Buffer[] = [];
    const decoder = new Decompress((piece) => pieces.push(Buffer.from(piece)));
    for await (const bytes of packed) {
      for (let at = 0; at < bytes.length; at += ZSTD_STEP) {
        decoder.push(bytes.subarray(at, at + ZSTD_STEP));
        yield* pieces.splice(0);
      }
    }
    decoder.push(new Uint8Array(), true);
    yield* pieces;
  }),
);

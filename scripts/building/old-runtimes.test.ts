import { execFileSync } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { zstdCompressSync } from 'node:zlib';
import { expect, test } from 'vitest';

test('a Node that lacks them can still hash, unpack zstd and settle a promise from outside', () => {
  const script = `
    const [crypto, zlib] = [require('node:crypto'), require('node:zlib')];
    delete crypto.hash, delete zlib.createZstdDecompress, delete Promise.withResolvers;
    require(${JSON.stringify(`${import.meta.dirname}/old-runtimes.ts`)});
    const { promise, resolve } = Promise.withResolvers();
    resolve(process.stdin.pipe(zlib.createZstdDecompress()).toArray());
    promise.then((pieces) => process.stdout.write(crypto.hash('sha256', Buffer.concat(pieces))));`;
  const plain = Buffer.concat([randomBytes(300_000), Buffer.alloc(5_000_000)]);
  const digest = execFileSync(process.execPath, ['-e', script], { input: zstdCompressSync(plain) });
  expect(String(digest)).toBe(createHash('sha256').update(plain).digest('hex'));
});

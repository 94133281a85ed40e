import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeScratch } from '../../base/scratch.ts';
import { sha256 } from '../../base/sha256.ts';
import { BLOCK_BYTES } from '../../verify/inputs.ts';
import { parallelDigester } from './parallel-digester.ts';

test('every file has its own digest, and none if its size is not as claimed, whichever thread reads it', async () => {
  const folder = makeScratch();
  const cases = [0, 1, 200, BLOCK_BYTES - 1, BLOCK_BYTES, BLOCK_BYTES + 1, 2 * BLOCK_BYTES].flatMap(
    (length) => {
      const [key, bytes] = [`${length}.bin`, randomBytes(length)];
      writeFileSync(join(folder, key), bytes);
      return [length, length + 1, Math.abs(length - 1), Math.abs(length - BLOCK_BYTES)].map(
        (size) => ({ key, size, digest: size === length ? sha256(bytes) : undefined }),
      );
    },
  );
  const absent = { key: 'absent.bin', size: 1 };
  const digester = parallelDigester(folder);
  const rounds = Array.from({ length: 40 }, () => [...cases, absent]);
  for (const files of rounds) digester.expect(files);
  for (const [round] of rounds.entries()) {
    // As after a break, some that were expected are never asked for.
    for (const { key, size, digest } of cases.slice(round % 5))
      expect(await digester.digest(key, size), `${key} as ${size}`).toBe(digest);
    await expect(digester.digest(absent.key, absent.size)).rejects.toThrow('ENOENT');
  }
});

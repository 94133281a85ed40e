import { createHash } from 'node:crypto';
import { closeSync } from 'node:fs';
import { sha256 } from '../../base/sha256.ts';
import { BLOCK_BYTES } from '../../verify/inputs.ts';
import { fill, openIn } from './folder-source.ts';

/** Undefined when the file does not have that size. */
export type DigestFile = (key: string, size: number) => string | undefined;

/** Hashes a folder's files, blocking, with one `open` for each. */
export function fileDigester(location: string): DigestFile {
  const block = Buffer.allocUnsafe(BLOCK_BYTES);

  function digestOpen(file: number, size: number): string | undefined {
    let count = fill(file, 0, block);
    if (count < BLOCK_BYTES) return count === size ? sha256(block.subarray(0, count)) : undefined;
    const hash = createHash('sha256');
    let total = 0;
    for (; count > 0; count = fill(file, total, block)) {
      total += count;
      if (total > size) return undefined;
      hash.update(block.subarray(0, count));
    }
    return total === size ? hash.digest('hex') : undefined;
  }

  return (key, size) => {
    const file = openIn(location, key);
    try {
      return digestOpen(file, size);
    } finally {
      closeSync(file);
    }
  };
}

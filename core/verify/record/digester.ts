import { createHash } from 'node:crypto';
import type { Source } from '../../format/source.ts';

/** Small enough to stay in the processor's cache between the read and the hash. */
export const BLOCK_BYTES = 256 * 1024;

export interface ChunkFile {
  key: string;
  size: number;
}

/** Hashes chunk files, one call at a time. */
export interface Digester {
  /** Says that `digest` will be asked for these files in this order, so that work may start early. */
  expect?(files: ChunkFile[]): void;
  /** Undefined when the file does not have that size. */
  digest(key: string, size: number): Promise<string | undefined>;
}

export function inlineDigester(source: Source, blockBytes = BLOCK_BYTES): Digester {
  const block = Buffer.allocUnsafe(blockBytes);
  return {
    async digest(key: string, size: number): Promise<string | undefined> {
      const hash = createHash('sha256');
      for (let offset = 0; offset <= size; offset += blockBytes) {
        const count = await source.read(key, offset, block);
        hash.update(block.subarray(0, count));
        if (count < blockBytes) return offset + count === size ? hash.digest('hex') : undefined;
      }
      return undefined;
    },
  };
}

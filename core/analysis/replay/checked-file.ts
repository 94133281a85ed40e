/** A chunk that is checked as it is read, since it can change after its record was verified. */
import { createHash, type Hash } from 'node:crypto';
import { StudioError } from '../../base/errors.ts';
import { sha256 } from '../../base/sha256.ts';
import { type ByteFile, readBytes } from '../byte-file.ts';

/** Larger blocks cost more to check for one packet, and smaller ones more to remember. */
const BLOCK_BYTES = 256 * 1024;
/** Enough that readers who take turns, as segments do, each keep the block that they are in. */
const KEPT_BLOCKS = 64;

/** Blocks that passed their check, the most recently used last. */
const kept = new Map<object, Buffer>();

interface Block {
  /** The hash of all that comes before it. */
  before?: Hash;
  /** The digest of the file up to its end. */
  digest: string;
}

export class CheckedFile implements ByteFile {
  readonly size: number;
  readonly #file: ByteFile;
  readonly #key: string;
  readonly #digest: string;
  #blocks: Block[] | undefined;

  constructor(file: ByteFile, key: string, digest: string) {
    this.size = file.size;
    this.#file = file;
    this.#key = key;
    this.#digest = digest;
    if (file.size <= BLOCK_BYTES) this.#blocks = [{ digest }];
  }

  async read(offset: number, into: Uint8Array): Promise<number> {
    const end = Math.min(this.size, offset + into.length);
    for (let at = offset; at < end; ) {
      const start = at % BLOCK_BYTES;
      const bytes = await this.#block(Math.floor(at / BLOCK_BYTES));
      const piece = bytes.subarray(start, start + end - at);
      into.set(piece, at - offset);
      at += piece.length;
    }
    return Math.max(0, end - offset);
  }

  /** Hashes all of it as it is now, noting enough to check any one block later. */
  async verify(): Promise<Block[]> {
    const hash = createHash('sha256');
    const blocks: Block[] = [];
    for (let index = 0; index * BLOCK_BYTES < this.size; index += 1) {
      const before = hash.copy();
      const through = hash.update(await this.#stored(index)).copy();
      blocks.push({ before, digest: through.digest('hex') });
    }
    if (hash.digest('hex') !== this.#digest) throw this.#changed();
    return blocks;
  }

  async #block(index: number): Promise<Buffer> {
    this.#blocks ??= await this.verify();
    const block = this.#blocks[index] as Block;
    let bytes = kept.get(block);
    if (!bytes) {
      bytes = await this.#stored(index);
      const digest = block.before?.copy().update(bytes).digest('hex') ?? sha256(bytes);
      if (digest !== block.digest) throw this.#changed();
    }
    kept.delete(block);
    kept.set(block, bytes);
    if (kept.size > KEPT_BLOCKS) kept.delete(kept.keys().next().value as object);
    return bytes;
  }

  async #stored(index: number): Promise<Buffer> {
    const offset = index * BLOCK_BYTES;
    const bytes = await readBytes(this.#file, offset, BLOCK_BYTES).catch((cause) => {
      throw this.#changed(cause);
    });
    if (bytes.length < Math.min(BLOCK_BYTES, this.size - offset)) throw this.#changed();
    return bytes;
  }

  #changed(cause?: unknown): StudioError {
    const what = cause ? 'can no longer be read' : 'has changed since the record was verified';
    const hint = 'Open the record again to see what still holds.';
    return new StudioError('record-changed', `${this.#key} ${what}.`, hint, { cause });
  }
}

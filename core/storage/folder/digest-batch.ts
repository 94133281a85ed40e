import type { ChunkFile } from '../../verify/inputs.ts';
import type { DigestFile } from './file-digester.ts';

const DIGEST_CHARACTERS = 64;
const STATE = { open: 0, hashed: 1, failed: 2 } as const;

/** What crosses to another thread. */
export interface SharedBatch {
  keys: string[];
  sizes: number[];
  memory: SharedArrayBuffer;
}

export function sharedBatch(files: ChunkFile[]): SharedBatch {
  return {
    keys: files.map(({ key }) => key),
    sizes: files.map(({ size }) => size),
    memory: new SharedArrayBuffer(4 + files.length * (4 + DIGEST_CHARACTERS)),
  };
}

/** Files that several threads hash between them, each taking the next that nobody has. */
export class DigestBatch {
  readonly shared: SharedBatch;
  /** The state of each file, then how many have been taken. */
  readonly #words: Int32Array;
  readonly #digests: Buffer;

  constructor(shared: SharedBatch) {
    this.shared = shared;
    this.#words = new Int32Array(shared.memory, 0, shared.keys.length + 1);
    this.#digests = Buffer.from(shared.memory, this.#words.byteLength);
  }

  /** False when every file has been taken. */
  hashNext(digestFile: DigestFile): boolean {
    const { keys, sizes } = this.shared;
    const place = Atomics.add(this.#words, keys.length, 1);
    if (place >= keys.length) return false;
    let digest: string | undefined;
    try {
      digest = digestFile(keys[place] as string, sizes[place] as number);
    } catch {
      // Whoever needs it hashes it again, where the reason can be thrown.
    }
    if (digest) this.#digests.write(digest, place * DIGEST_CHARACTERS, 'latin1');
    Atomics.store(this.#words, place, digest ? STATE.hashed : STATE.failed);
    return true;
  }

  isOpen(place: number): boolean {
    return Atomics.load(this.#words, place) === STATE.open;
  }

  digestAt(place: number): string | undefined {
    if (Atomics.load(this.#words, place) !== STATE.hashed) return undefined;
    const start = place * DIGEST_CHARACTERS;
    return this.#digests.toString('latin1', start, start + DIGEST_CHARACTERS);
  }
}

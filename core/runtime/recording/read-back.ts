/** Reads a record while it is being written, which is how a challenge is scored from it. */
import { rm } from 'node:fs/promises';
import { sha256 } from '../../base/sha256.ts';
import { chunkKey, type Entry } from '../../format/record/format.ts';
import type { Sink } from '../../format/sink.ts';
import { readRange, type Source } from '../../format/source.ts';
import { folderSink } from '../../storage/folder/folder-sink.ts';
import { folderSource } from '../../storage/folder/folder-source.ts';
import { isS3 } from '../../storage/s3/address.ts';

export interface StoredEntry {
  entry: Entry;
  /** A chunk's bytes, from the store. Undefined for a gap, and for a chunk now lost or altered. */
  read(): Promise<Buffer | undefined>;
}

export interface Follower {
  wants(stream: string): boolean;
  onEntry(stored: StoredEntry): void;
}

export class ReadBack {
  /** What the writers are to write to. */
  readonly sink: Sink;
  readonly #source: Source;
  readonly #copies: string | undefined;
  readonly #followers = new Set<Follower>();

  /** A remote store may be write-only, so what is followed there is also copied to `scratch`. */
  constructor(sink: Sink, scratch: string) {
    this.#copies = isS3(sink.location) ? scratch : undefined;
    this.#source = folderSource(this.#copies ?? sink.location);
    this.sink = this.#copies ? this.#copying(sink, folderSink(scratch)) : sink;
  }

  add(writer: string, entry: Entry): void {
    for (const follower of this.#followers) {
      if (follower.wants(entry.stream)) {
        follower.onEntry({ entry, read: () => this.#read(writer, entry) });
      }
    }
  }

  /** Hands over each entry stored from now on, until the function that it returns is called. */
  follow(follower: Follower): () => Promise<void> {
    this.#followers.add(follower);
    return async () => {
      this.#followers.delete(follower);
      if (this.#copies && this.#followers.size === 0) {
        await rm(this.#copies, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});
      }
    };
  }

  #copying(remote: Sink, copies: Sink): Sink {
    return {
      location: remote.location,
      put: async (key, bytes) => {
        const stream = /^chunks\/[^/]+\/(.+)\/\d+\.bin$/.exec(key)?.[1];
        if (stream && [...this.#followers].some((follower) => follower.wants(stream))) {
          // A copy that is missing reads as a gap.
          await copies.put(key, bytes).catch(() => {});
        }
        return remote.put(key, bytes);
      },
    };
  }

  async #read(writer: string, entry: Entry): Promise<Buffer | undefined> {
    if (entry.kind === 'gap') return undefined;
    const key = chunkKey(writer, entry.stream, entry.seq);
    const bytes = await readRange(this.#source, key, 0, Number(entry.size)).catch(() => undefined);
    return bytes && sha256(bytes) === entry.sha256 ? Buffer.from(bytes) : undefined;
  }
}

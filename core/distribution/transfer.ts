/**
 * `push`, `pull` and `mirror` move a build between the engine and a `Store`: an OCI registry or a
 * folder. `published-build` is its shape there. Every blob passes through a `Transfer`, which stages
 * it on disk, checks its digest and retries, so that an interrupted command goes on where it stopped.
 */
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, rename, rm, stat } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import pRetry from 'p-retry';
import { errnoOf, StudioError } from '../base/errors.ts';
import { listFolder, unlessMissing } from '../base/files.ts';
import { tryLock, withLock } from '../base/lock.ts';
import { transferPath } from '../base/state-paths.ts';
import { fileDigest } from '../build/recipe-bundle.ts';
import { unreachable } from './http.ts';
import { type Descriptor, type Document, digestMismatch, hexOf, PIECE_BYTES } from './oci.ts';
import type { Store } from './store.ts';

const RETRY = { retries: 2, minTimeout: 400 };
const ABANDONED_MS = 7 * 24 * 3600 * 1000;

export type TransferEvent =
  | { type: 'step'; message: string }
  /** `done` begins above zero when a download resumes. */
  | { type: 'blob'; action: 'upload' | 'download'; digest: string; done: number; size: number };

export interface TransferOptions {
  signal?: AbortSignal;
  onProgress?(event: TransferEvent): void;
}

export interface TransferTotals {
  /** Blobs that crossed, and their bytes. */
  transferred: number;
  bytes: number;
  /** Blobs that were there already. */
  skipped: number;
}

export function stagedPath(digest: string): string {
  return transferPath('blobs', hexOf(digest));
}

export function readStaged({ digest }: Descriptor): Readable {
  return createReadStream(stagedPath(digest), { highWaterMark: PIECE_BYTES });
}

export async function isStaged({ digest, size }: Descriptor): Promise<boolean> {
  const path = stagedPath(digest);
  const stats = await unlessMissing(stat(path));
  return stats?.size === size && (await fileDigest(path)) === hexOf(digest);
}

/** Moves blobs between stores and the staging folder, where they stay until a transfer succeeds. */
export class Transfer {
  readonly totals: TransferTotals = { transferred: 0, bytes: 0, skipped: 0 };
  readonly signal: AbortSignal | undefined;
  readonly #onProgress: TransferOptions['onProgress'];
  readonly #used = new Set<string>();

  private constructor({ signal, onProgress }: TransferOptions) {
    this.signal = signal;
    this.#onProgress = onProgress;
  }

  /** One at a time in a home, since they share the staging folder. */
  static async run<T>(
    options: TransferOptions,
    work: (transfer: Transfer) => Promise<T>,
  ): Promise<T> {
    const transfer = new Transfer(options);
    const unlock = await tryLock(transferPath('lock'));
    if (unlock) await unlock();
    else transfer.step('Waiting for another transfer to finish');
    const locked = async (): Promise<T> => {
      await mkdir(transferPath('blobs'), { recursive: true });
      const result = await work(transfer);
      await transfer.#clearStaged();
      return result;
    };
    return withLock(transferPath('lock'), locked, options.signal);
  }

  step(message: string): void {
    this.signal?.throwIfAborted();
    this.#onProgress?.({ type: 'step', message });
  }

  /** Removes what this transfer staged, and what others left long ago. */
  async #clearStaged(): Promise<void> {
    for (const name of await listFolder(transferPath('blobs'))) {
      const path = transferPath('blobs', name);
      const isOld = Date.now() - (await stat(path)).mtimeMs > ABANDONED_MS;
      if (isOld || this.#used.has(path)) await rm(path, { force: true });
    }
  }

  /** Makes a finished file the staged copy of a blob. */
  async stage(file: string, digest: string): Promise<void> {
    this.#used.add(stagedPath(digest));
    await rename(file, stagedPath(digest));
  }

  /** Gives the path of a verified copy, and continues an earlier attempt's download. */
  async download(store: Store, blob: Descriptor): Promise<string> {
    const path = stagedPath(blob.digest);
    const partial = `${path}.partial`;
    this.#used.add(path);
    if (await isStaged(blob)) {
      this.totals.skipped += 1;
      return path;
    }
    for (;;) {
      const isResumed = Boolean(await unlessMissing(stat(partial)));
      await this.retrying(() => this.#append(store, blob, partial));
      await rename(partial, path);
      if (await isStaged(blob)) break;
      await rm(path);
      // The fault may lie in the part that an earlier attempt left.
      if (!isResumed) throw digestMismatch(blob.digest, store.location);
    }
    this.totals.transferred += 1;
    return path;
  }

  /** Stores a document, or a staged blob, unless the store has it. */
  async upload(store: Store, blob: Descriptor | Document): Promise<void> {
    const open = (): Readable => ('bytes' in blob ? Readable.from([blob.bytes]) : readStaged(blob));
    this.#used.add(stagedPath(blob.digest));
    await this.retrying(async () => {
      if (await store.hasBlob(blob)) {
        this.totals.skipped += 1;
        return;
      }
      await store.writeBlob(blob, () => Readable.from(this.#counted('upload', blob, 0, open())));
      this.totals.transferred += 1;
    });
  }

  /** Copies a blob by way of a verified local file, and counts it once. */
  async relay(from: Store, to: Store, blob: Descriptor): Promise<void> {
    const before = { ...this.totals };
    const path = await this.download(from, blob);
    Object.assign(this.totals, before);
    await this.upload(to, blob);
    await rm(path);
  }

  retrying<T>(work: () => Promise<T>): Promise<T> {
    return pRetry(work, {
      ...RETRY,
      signal: this.signal,
      onFailedAttempt: () => this.signal?.throwIfAborted(),
      shouldRetry: ({ error }) => {
        const isTransient = error instanceof StudioError && error.code === 'registry-unreachable';
        if (isTransient) this.step(`${error.message} Trying again`);
        return isTransient;
      },
    });
  }

  async #append(store: Store, blob: Descriptor, partial: string): Promise<void> {
    const held = (await unlessMissing(stat(partial)))?.size;
    if (held !== undefined && held >= blob.size) return;
    const { start, bytes } = await store.readBlob(blob, held ?? 0);
    const file = createWriteStream(partial, { flags: start > 0 ? 'a' : 'w' });
    await pipeline(this.#counted('download', blob, start, bytes), file).catch((error: unknown) => {
      throw errnoOf(error) === 'ECONNRESET' ? unreachable(store.location, error) : error;
    });
  }

  async *#counted(
    action: 'upload' | 'download',
    { digest, size }: Descriptor,
    start: number,
    bytes: AsyncIterable<Buffer>,
  ): AsyncGenerator<Buffer> {
    let done = start;
    this.#onProgress?.({ type: 'blob', action, digest, done, size });
    for await (const piece of bytes) {
      this.signal?.throwIfAborted();
      done += piece.length;
      this.totals.bytes += piece.length;
      this.#onProgress?.({ type: 'blob', action, digest, done: Math.min(done, size), size });
      yield piece;
      // A store that sends more than it promised fails the digest, and cannot fill the disk.
      if (done > size) return;
    }
  }
}

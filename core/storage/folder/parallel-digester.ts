import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { workerPath } from '../../base/installation.ts';
import { type StartedWorker, startWorker, threadHandle } from '../../base/worker.ts';
import type { ChunkFile, Digester } from '../../verify/inputs.ts';
import { DigestBatch, type SharedBatch, sharedBatch } from './digest-batch.ts';
import { fileDigester } from './file-digester.ts';

/** Below this, a thread costs more than the hashing that it takes over. */
const THREADS_AFTER_BYTES = 32 * 2 ** 20;
/** Opening a file takes about as long as hashing this much. */
const OPENING_BYTES = 16 * 1024;
const MAX_THREADS = 4;
/** For many files that are not in memory. A thread then waits for the disk, and not for a core. */
const THREADS_ON_DISK = 10;
const MANY_FILES = 2000;

type Helper = StartedWorker<{ hash(location: string, batch: SharedBatch): void }>;

/** One set for the process, which may go on to verify other folders. */
const helpers: Helper[] = [];

function startHelpers(threads: number): void {
  while (helpers.length < threads - 1) {
    const thread = new Worker(workerPath(import.meta.url, 'digest'));
    helpers.push(startWorker(threadHandle(thread)));
    // Nothing waits for a helper: what it leaves undone is done by the thread that asks.
    thread.unref();
  }
}

/** Shares a folder's files between this thread, which it blocks, and others that end with it. */
export function parallelDigester(location: string): Digester {
  const digestFile = fileDigester(location);
  const batches: DigestBatch[] = [];
  /** In the first batch, the file after the one last asked for. */
  let next = 0;
  let [expectedBytes, expectedFiles] = [0, 0];
  const diskReadsBefore = process.resourceUsage().fsRead;

  function threadsWanted(): number {
    const diskReads = process.resourceUsage().fsRead - diskReadsBefore;
    const isOnDisk = expectedFiles >= MANY_FILES && diskReads >= expectedFiles;
    return isOnDisk ? THREADS_ON_DISK : Math.min(availableParallelism(), MAX_THREADS);
  }

  /** Its place in what is then the first batch. What was expected before it is dropped. */
  function advanceTo(key: string, size: number): number | undefined {
    for (; batches[0]; batches.shift(), next = 0) {
      const { keys, sizes } = batches[0].shared;
      for (; next < keys.length; next += 1)
        if (keys[next] === key && sizes[next] === size) return next++;
    }
    return undefined;
  }

  function sharedDigest(key: string, size: number): string | undefined {
    const place = advanceTo(key, size);
    const [own] = batches;
    if (place === undefined || !own) return undefined;
    while (own.isOpen(place) && batches.some((batch) => batch.hashNext(digestFile)));
    return own.digestAt(place);
  }

  return {
    expect(files: ChunkFile[]): void {
      const batch = new DigestBatch(sharedBatch(files));
      batches.push(batch);
      for (const { size } of files) expectedBytes += size + OPENING_BYTES;
      expectedFiles += files.length;
      if (expectedBytes < THREADS_AFTER_BYTES) return;
      const threads = threadsWanted();
      startHelpers(threads);
      for (const helper of helpers.slice(0, threads - 1))
        void helper.call.hash.asEvent(location, batch.shared);
    },
    digest: async (key, size) => sharedDigest(key, size) ?? digestFile(key, size),
  };
}

import { cpus } from 'node:os';
import { Worker } from 'node:worker_threads';
import { workerPath } from '../installation.ts';
import { type Digester, inlineDigester } from './digester.ts';
import type { Source } from './source.ts';

/** Below these, a message or a thread costs more than the hashing that it takes over. */
const SHARED_FILE_BYTES = 64 * 1024;
const THREADS_AFTER_BYTES = 32 * 2 ** 20;
const MAX_THREADS = 4;

interface Helper {
  worker: Worker;
  queuedBytes: number;
  /** A helper answers in the order asked. */
  waiting: ((digest: string | undefined) => void)[];
}

function startHelper(location: string): Helper {
  const worker = new Worker(workerPath(import.meta.url, 'digest'), { workerData: location });
  const helper: Helper = { worker, queuedBytes: 0, waiting: [] };
  worker.on('message', (digest) => helper.waiting.shift()?.(digest));
  worker.on('error', () => {
    helper.queuedBytes = Number.POSITIVE_INFINITY;
    for (const answer of helper.waiting.splice(0)) answer(undefined);
  });
  return helper;
}

/** Shares large files among threads. Use it inside a worker: they end when that worker does. */
export function parallelDigester(source: Source): Digester {
  const inline = inlineDigester(source);
  const started = new Map<string, Promise<string | undefined>>();
  let helpers: Helper[] | undefined;
  let expectedBytes = 0;

  function ask(helper: Helper, key: string, size: number): Promise<string | undefined> {
    helper.queuedBytes += size;
    helper.worker.postMessage({ key, size });
    return new Promise<string | undefined>((resolve) => helper.waiting.push(resolve)).finally(
      () => {
        helper.queuedBytes -= size;
      },
    );
  }

  return {
    expect(key: string, size: number): void {
      if (size < SHARED_FILE_BYTES) return;
      expectedBytes += size;
      if (expectedBytes < THREADS_AFTER_BYTES) return;
      helpers ??= cpus()
        .slice(0, MAX_THREADS)
        .map(() => startHelper(source.location));
      const [idlest] = helpers.sort((left, right) => left.queuedBytes - right.queuedBytes);
      if (idlest && Number.isFinite(idlest.queuedBytes)) started.set(key, ask(idlest, key, size));
    },
    async digest(key: string, size: number): Promise<string | undefined> {
      const early = started.get(key);
      started.delete(key);
      // Whatever a helper could not hash is done again here, where the reason can be thrown.
      return (await early) ?? inline.digest(key, size);
    },
  };
}

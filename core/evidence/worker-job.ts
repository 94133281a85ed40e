import { on } from 'node:events';
import { parentPort, Worker, workerData } from 'node:worker_threads';
import { type Failure, StudioError, toFailure } from '../errors.ts';

const PROGRESS_EVERY_MS = 100;

export type JobEvent<Progress, Result> =
  { type: 'progress'; progress: Progress } | { type: 'result'; result: Result };

type Message<Progress, Result> = JobEvent<Progress, Result> | { type: 'failure'; failure: Failure };

/** Runs a script that calls `serveJob`. Aborting, or leaving the loop, ends its thread at once. */
export async function* runJob<Progress, Result>(
  script: string,
  input: unknown,
  signal?: AbortSignal,
): AsyncGenerator<JobEvent<Progress, Result>, void> {
  signal?.throwIfAborted();
  const worker = new Worker(script, { workerData: input });
  try {
    for await (const [received] of on(worker, 'message', { signal })) {
      const message: Message<Progress, Result> = received;
      if (message.type === 'failure') throw StudioError.from(message.failure);
      yield message;
      if (message.type === 'result') return;
    }
  } finally {
    await worker.terminate();
  }
}

export async function resultOf<Progress, Result>(
  events: AsyncIterable<JobEvent<Progress, Result>>,
  onProgress?: (progress: Progress) => void,
): Promise<Result> {
  for await (const event of events) {
    if (event.type === 'result') return event.result;
    onProgress?.(event.progress);
  }
  throw new Error('A worker ended without a result.');
}

/** The worker's half. Progress may be reported as often as is convenient. */
export function serveJob<Input, Progress>(
  job: (input: Input, onProgress: (progress: Progress) => void) => Promise<unknown>,
): void {
  const post = (message: Message<Progress, unknown>): void => parentPort?.postMessage(message);
  let lastPosted = performance.now();
  job(workerData, (progress) => {
    if (performance.now() - lastPosted < PROGRESS_EVERY_MS) return;
    lastPosted = performance.now();
    post({ type: 'progress', progress });
  }).then(
    (result) => post({ type: 'result', result }),
    (error: unknown) => post({ type: 'failure', failure: toFailure(error) }),
  );
}

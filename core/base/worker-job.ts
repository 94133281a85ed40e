import { postToParent, SideProcess, serveParent } from './side-process.ts';

const PROGRESS_EVERY_MS = 100;

export type JobEvent<Progress, Result> =
  { type: 'progress'; progress: Progress } | { type: 'result'; result: Result };

/** Runs a script that calls `serveJob`. Aborting, or leaving the loop, ends its process at once. */
export async function* runJob<Progress, Result>(
  script: string,
  input: object,
  signal?: AbortSignal,
): AsyncGenerator<JobEvent<Progress, Result>, void> {
  signal?.throwIfAborted();
  const worker = new SideProcess<JobEvent<Progress, Result>>(script, input);
  try {
    for await (const message of worker.messages(signal)) {
      yield message;
      if (message.type === 'result') return;
    }
  } finally {
    await worker.end();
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
  const post = (event: JobEvent<Progress, unknown>): void => postToParent(event);
  let lastPosted = performance.now();
  serveParent(async (input: Input) => {
    const result = await job(input, (progress) => {
      if (performance.now() - lastPosted < PROGRESS_EVERY_MS) return;
      lastPosted = performance.now();
      post({ type: 'progress', progress });
    });
    post({ type: 'result', result });
  });
}

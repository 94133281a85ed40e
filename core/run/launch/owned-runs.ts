/** The builds and runs that would end with this process. */

import { allFinished } from '../../base/waiting.ts';
import type { RunSummary } from '../../format/run/state.ts';
import type { Watchers } from '../../runtime/attached-run.ts';
import { findRuntime } from '../../runtime/connect-runtime.ts';
import { sweep } from '../../runtime/reaper.ts';
import type { Job } from '../job.ts';

const jobs = new Map<Job, Watchers>();

export function own(job: Job, watchers: Watchers): void {
  const { signal, onStarted } = watchers;
  const stop = (): void => void job.stop();
  jobs.set(job, watchers);
  signal?.addEventListener('abort', stop);
  void job.ended.then(() => {
    jobs.delete(job);
    signal?.removeEventListener('abort', stop);
  });
  onStarted?.(job);
  if (signal?.aborted) stop();
}

export function ownedRuns(): RunSummary[] {
  return [...jobs.keys()].map((job) => job.summary);
}

/** Seals and removes them all. */
export async function stopOwnedRuns(): Promise<void> {
  await allFinished(
    [...jobs].map(async ([job, { beforeQuitting }]) => {
      try {
        await beforeQuitting?.(job.summary.id);
      } finally {
        await job.stop();
      }
    }),
  );
}

/** Clears up after earlier crashes, without making the window wait. `reaper` reports what fails. */
export function sweepInBackground(): void {
  findRuntime()
    .then(sweep)
    .catch(() => {});
}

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
  // A far run that cannot be reached must not keep this process from ending.
  const stop = (): void => void job.stop().then(() => job.followed?.letGo());
  jobs.set(job, watchers);
  signal?.addEventListener('abort', stop);
  void job.ended.then(() => {
    jobs.delete(job);
    signal?.removeEventListener('abort', stop);
  });
  onStarted?.(job);
  if (signal?.aborted) stop();
}

/** A run that was handed over goes on for the next process to follow, unless this one plays it. */
const endingHere = (): [Job, Watchers][] =>
  [...jobs].filter(([job, { beforeQuitting }]) => !job.followed || beforeQuitting);

export function ownedRuns(): RunSummary[] {
  return endingHere().map(([job]) => job.summary);
}

/** Those too that were handed over. */
export function runsStartedHere(): RunSummary[] {
  return [...jobs.keys()].map((job) => job.summary);
}

/** Seals and removes them all. */
export async function stopOwnedRuns(): Promise<void> {
  await allFinished(
    endingHere().map(async ([job, { beforeQuitting }]) => {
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

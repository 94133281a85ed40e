import { allFinished } from '../../core/base/waiting.ts';
import type { RunEvent } from '../../core/format/run/events.ts';
import type { RunSummary } from '../../core/format/run/state.ts';
import type { Job } from '../../core/run/job.ts';
import { findRuntime } from '../../core/runtime/connect-runtime.ts';
import { sweep } from '../../core/runtime/reaper.ts';
import { loadRange } from '../../core/storage/range/load.ts';
import type { OwnerRequest } from './owner.ts';
import { ownJob } from './owner.ts';
import { requireTrust } from './trust.ts';

interface StudioJobOptions {
  onEvent?(event: RunEvent): void;
  /** Given the run's id, while it is still up. The run is stopped even if this fails. */
  beforeQuitting?(run: string): Promise<void>;
}

const jobs = new Map<Job, StudioJobOptions>();

/** Starts a build or run that ends with the studio. */
export async function ownInStudio(
  request: OwnerRequest,
  options: StudioJobOptions = {},
): Promise<Job> {
  const job = await ownJob(request, options.onEvent);
  jobs.set(job, options);
  void job.ended.then(() => jobs.delete(job));
  return job;
}

export async function startStudioRun(request: {
  path: string;
  mode: 'build' | 'run';
  trust?: boolean;
  keepFailed?: boolean;
  reverify?: boolean;
  challenge?: string;
  timeLimitSeconds?: number;
}): Promise<{ id: string }> {
  const loaded = await loadRange(request.path);
  await requireTrust(loaded, request.trust);
  // Otherwise each failed attempt would leave a range up, forgotten, behind the next.
  const kept = [...jobs.keys()].filter(
    ({ summary }) => summary.status === 'kept' && summary.path === loaded.file,
  );
  await Promise.all(kept.map((job) => job.stop()));
  const job = await ownInStudio({ ...request, buildFirst: true, asAnotherCopy: true });
  return { id: job.summary.id };
}

/** The builds and runs that would end with this process. */
export function ownedRuns(): RunSummary[] {
  return [...jobs.keys()].map((job) => job.summary);
}

/** Seals and removes everything that this process started. */
export async function stopStudioRuns(): Promise<void> {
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

import { loadRange } from '../../core/definition/load.ts';
import type { Job } from '../../core/job/job.ts';
import { findEngine } from '../../core/runtime/engine/connect.ts';
import { sweep } from '../../core/runtime/reaper.ts';
import type { RunSummary } from '../../core/runtime/run-events.ts';
import { ownJob } from './owner.ts';
import { requireTrust } from './trust.ts';

const jobs = new Set<Job>();

export async function startStudioRun(request: {
  path: string;
  mode: 'build' | 'run';
  trust?: boolean;
  keepFailed?: boolean;
  reverify?: boolean;
  challenge?: string;
  timeLimitSeconds?: number;
}): Promise<{ id: string }> {
  await requireTrust(await loadRange(request.path), request.trust);
  const job = await ownJob({ ...request, buildFirst: true, asAnotherCopy: true });
  jobs.add(job);
  void job.ended.then(() => jobs.delete(job));
  return { id: job.summary.id };
}

/** The builds and runs that would end with this process. */
export function ownedRuns(): RunSummary[] {
  return [...jobs].map((job) => job.summary);
}

/** Seals and removes everything that this process started. */
export async function stopStudioRuns(): Promise<void> {
  await Promise.all([...jobs].map((job) => job.stop()));
}

/** Clears up after earlier crashes, without making the window wait. `reaper` reports what fails. */
export function sweepInBackground(): void {
  findEngine()
    .then(sweep)
    .catch(() => {});
}

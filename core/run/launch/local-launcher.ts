import { setTimeout as delay } from 'node:timers/promises';
import { StudioError, toFailure } from '../../base/errors.ts';
import type { RunEvent } from '../../format/run/events.ts';
import { hasEnded } from '../../format/run/state.ts';
import type { Watchers } from '../../runtime/attached-run.ts';
import { requireRun } from '../../runtime/find-run.ts';
import { findLease, listLeases } from '../../runtime/lease.ts';
import { eventReader } from '../../runtime/run-store.ts';
import type { JobOutcome } from '../job.ts';
import type { RunLauncher, RunRequest } from './launcher.ts';

const FOLLOW_INTERVAL_MS = 80;
const FOLLOWS_PER_LEASE_CHECK = 25;

interface Processes {
  attach: RunLauncher['attach'];
  startOwner(request: RunRequest, watchers?: Watchers): Promise<JobOutcome>;
  /** Returns once the run is followed, by whichever process. */
  startFollower(id: string): Promise<void>;
}

/** Runs that a process on this machine owns or follows, and whose logs are in its state folder. */
export function localLauncher({ attach, startOwner, startFollower }: Processes): RunLauncher {
  const resume: RunLauncher['resume'] = async () => {
    const failures = (await listLeases())
      .filter(({ unattended }) => unattended)
      .map(({ id, project }) =>
        startFollower(id).then(
          () => [],
          (error: unknown) => [{ project, failure: toFailure(error) }],
        ),
      );
    return (await Promise.all(failures)).flat();
  };
  const resumeFor = async (name: string): Promise<void> => {
    const isAttended = (await findLease(name))?.unattended === false;
    if (!isAttended) await resume();
  };
  return {
    start: (request, watchers) => startOwner(request, watchers).then(unlessFailed),
    resume,
    attach: (name) => resumeFor(name).then(() => attach(name)),
    follow: (id, signal) => follow(id, resume, signal),
    stop: async (name, how = 'stop') => {
      // Loaded on use, like the reaper below: Docker's client would slow every verb's start.
      const { stopRun } = await import('./stop-run.ts');
      await resumeFor(name);
      return stopRun(name, async (id) => (await attach(id)).call((owner) => owner[how]()));
    },
  };
}

function unlessFailed(outcome: JobOutcome): JobOutcome {
  const { failure, status, project } = outcome.run;
  if (!failure) return outcome;
  if (status !== 'kept') throw StudioError.from(failure);
  const hint = `The range was kept: \`range-studio shell ${project} ${failure.details?.guest ?? ''}\` opens a shell, and \`range-studio down ${project}\` removes it.`;
  throw StudioError.from({ ...failure, hint, details: { ...failure.details, project } });
}

async function* follow(
  id: string,
  resume: () => Promise<unknown>,
  signal?: AbortSignal,
): AsyncGenerator<RunEvent[]> {
  const read = eventReader(id);
  for (let polls = 0; !signal?.aborted; polls++) {
    // Status first: every event is written before the summary says that the run has ended.
    const run = await requireRun(id);
    for (let events = await read(); events; events = await read()) yield events;
    if (hasEnded(run.status)) return;
    if (polls % FOLLOWS_PER_LEASE_CHECK === 0) {
      const lease = await findLease(id);
      if (lease?.unattended) await resume();
      if (lease?.abandoned) await (await import('../../runtime/reaper.ts')).reap(lease);
    }
    await delay(FOLLOW_INTERVAL_MS, undefined, { ref: false });
  }
}

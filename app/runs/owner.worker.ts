/** The detached process that owns or follows a build or run started from the command line. */

import { once } from 'node:events';
import { engagementOfProfile } from '../../core/base/state-paths.ts';
import { serveParent } from '../../core/base/worker.ts';
import type { RunEvent } from '../../core/format/run/events.ts';
import type { Job } from '../../core/run/job.ts';
import type { RunRequest } from '../../core/run/launch/launcher.ts';
import { awaitRemovals } from '../../core/run/lost-engine.ts';
import { detachedLauncher, type OwnerFunctions } from './detached.ts';
import { followRun, ownOrFollowJob } from './owner.ts';

const cancel = new AbortController();
let isUp = false;
let isFollowing = false;

async function start(request: RunRequest): Promise<Job> {
  const onEvent = (event: RunEvent): void => void starter.report.asEvent(event);
  const job = await ownOrFollowJob(request, { onEvent, signal: cancel.signal });
  await job.settled;
  isUp = true;
  isFollowing = job.followed !== undefined;
  return job;
}

async function keepTime({ path }: RunRequest, job: Job): Promise<void> {
  if (!engagementOfProfile(path)) return;
  const { stopIfCloneOutOfTime } = await import('../../core/engagement/clones/stop-as-run.ts');
  await stopIfCloneOutOfTime(detachedLauncher, job);
}

async function exitAfter(ended: Promise<unknown>): Promise<void> {
  await ended.then(() => awaitRemovals(cancel.signal)).catch(() => {});
  // The starter hangs up once it has its answer.
  if (process.connected) await once(process, 'disconnect');
  // A moment for the last answers on the socket to go out.
  setTimeout(() => process.exit(), 200);
}

// This machine's shutting down is no reason to end a run on another.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
  process.on(signal, () => (isFollowing ? process.exit() : cancel.abort()));
// Nobody would learn the name of a range whose starter died before it was up.
process.once('disconnect', () => isUp || cancel.abort());
const starter = serveParent<{ report(event: RunEvent): void }>({
  async own(request) {
    const started = start(request);
    void exitAfter(started.then((job) => Promise.all([job.ended, keepTime(request, job)])));
    return (await started).settled;
  },
  async follow(id) {
    [isUp, isFollowing] = [true, true];
    const followed = followRun(id);
    void exitAfter(followed.then((run) => run?.ended));
    await followed;
  },
  cancel: () => cancel.abort(),
} satisfies OwnerFunctions);

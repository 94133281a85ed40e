/** A clone is also an ordinary run. What is done to it as one is journalled here, or refused. */

import { relative, resolve, sep } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { StudioError } from '../../core/base/errors.ts';
import { engagementPath } from '../../core/base/state-paths.ts';
import { deadlineOf, OUT_OF_TIME } from '../../core/engagement/budget.ts';
import { GUEST } from '../../core/engagement/profile-range.ts';
import { type Engagement, findEngagement } from '../../core/engagement/store.ts';
import { lifecycle } from '../../core/format/journal/entry.ts';
import type { Job } from '../../core/run/job.ts';
import { stopRun } from '../runs/attach.ts';
import { findLiveRun, runLeases } from '../runs/find-run.ts';
import { stopClone } from './clones.ts';
import { type CloneState, cloneStates, projectOf } from './running.ts';

const DEADLINE_POLL_MS = 1000;

/** The clone whose run has this id or project, while that run holds a lease. */
async function cloneOfRun(
  run: string,
): Promise<{ engagement: Engagement; clone: CloneState } | undefined> {
  const { project = '' } =
    (await runLeases()).find((lease) => lease.id === run || lease.project === run) ?? {};
  const engagement = await findEngagement(project.split('__')[0] ?? '');
  if (!engagement) return undefined;
  const clones = await cloneStates(engagement);
  const clone = clones.find(({ name }) => projectOf(engagement.id, name) === project);
  return clone && { engagement, clone };
}

/** A terminal opened straight on a clone's run would escape its journal and its time limit. */
export async function refuseClone(run: string): Promise<void> {
  const found = await cloneOfRun((await findLiveRun(run)).id);
  if (!found) return;
  throw new StudioError(
    'clone-shell-required',
    `This run is a clone of the engagement "${found.engagement.id}", whose shells go into its journal.`,
    `Run \`range-studio clone shell ${found.clone.name}\`.`,
  );
}

/** The range that a clone boots from, started as any other, would be a copy with no journal. */
export function refuseProfile(path: string): void {
  const [id, folder] = relative(engagementPath(), resolve(path)).split(sep);
  if (id === '..' || folder !== 'profiles') return;
  throw new StudioError(
    'engagement-clone',
    `This is a profile of the engagement "${id}", whose clones start through its journal.`,
    `Start it in Engage, or with \`range-studio clone start ${id}\`.`,
  );
}

/** Collects from a clone and journals its stop. It does nothing to any other run. */
export async function stopIfClone(run: string): Promise<void> {
  const found = await cloneOfRun(run);
  if (found) await stopClone(found.engagement, found.clone);
}

export async function stopRunOrClone(run: string): ReturnType<typeof stopRun> {
  await stopIfClone(run);
  return stopRun(run);
}

export async function noteRestartIfClone(run: string): Promise<void> {
  const found = await cloneOfRun(run);
  await found?.engagement.journal.append(lifecycle('restart', {}, found.clone.name));
}

/**
 * For a run's owner, which outlasts whoever started it. Only stopping a clone ends all that was left
 * running in it. It returns once the run has ended and its stop is journalled, and never throws.
 */
export async function stopIfCloneOutOfTime(job: Job): Promise<void> {
  await job.settled;
  const found = await cloneOfRun(job.summary.id).catch(() => undefined);
  const entries = await found?.engagement.journal.entries().catch(() => undefined);
  if (!found || !entries) return;
  const { engagement, clone } = found;
  const why = OUT_OF_TIME;
  while (job.summary.status === 'running') {
    await delay(DEADLINE_POLL_MS);
    // Defining it again may move the limit.
    const { scope } = (await findEngagement(engagement.id).catch(() => undefined)) ?? engagement;
    if (Date.now() < deadlineOf(scope.manifest, entries)) continue;
    return stopClone(engagement, clone, { why })
      .catch(async () => {
        // Its files could not be collected. A reboot keeps them.
        await job.running.range.restart(GUEST);
        await engagement.journal.append(lifecycle('restart', { why }, clone.name));
      })
      .catch(() => {});
  }
}

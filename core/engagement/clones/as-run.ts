/** A clone is also an ordinary run. What is done to it as one is journalled here, or refused. */

import { setTimeout as delay } from 'node:timers/promises';
import { StudioError } from '../../base/errors.ts';
import { engagementOfProfile } from '../../base/state-paths.ts';
import { lifecycle } from '../../format/journal/entry.ts';
import type { Binding } from '../../format/record/binding.ts';
import type { OwnedJob } from '../../runtime/attached-run.ts';
import { findLiveRun, hasName, runLeases } from '../../runtime/find-run.ts';
import { deadlineOf, OUT_OF_TIME } from '../budget.ts';
import { GUEST } from '../profile-range.ts';
import { type Engagement, findEngagement } from '../store.ts';
import { stopClones } from './lifecycle.ts';
import type { CloneRunner } from './runner.ts';
import { type CloneState, cloneStates, projectOf } from './states.ts';

const DEADLINE_POLL_MS = 1000;

/** The clone whose run has this id or project, while that run holds a lease. */
async function cloneOfRun(
  run: string,
): Promise<{ engagement: Engagement; clone: CloneState } | undefined> {
  const { project = '' } = (await runLeases()).find(hasName(run)) ?? {};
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
  const id = engagementOfProfile(path);
  if (id === undefined) return;
  throw new StudioError(
    'engagement-clone',
    `This is a profile of the engagement "${id}", whose clones start through its journal.`,
    `Start it in Engage, or with \`range-studio clone start ${id}\`.`,
  );
}

/** Collects from a clone and journals its stop. It does nothing to any other run. */
export async function stopIfClone(runner: CloneRunner, run: string): Promise<void> {
  const found = await cloneOfRun(run);
  if (found) await stopClones(runner, found.engagement, [found.clone.name]);
}

export async function stopRunOrClone(runner: CloneRunner, run: string): Promise<Binding | null> {
  await stopIfClone(runner, run);
  return runner.stop(run);
}

/** Reboots a guest of any run. A clone's restart goes into its journal first. */
export async function restartGuest(runner: CloneRunner, run: string, guest: string): Promise<void> {
  const { id, call } = await runner.attach(run);
  const found = await cloneOfRun(id);
  await found?.engagement.journal.append(lifecycle('restart', {}, found.clone.name));
  await call((owner) => owner.restartGuest({ guest }));
}

/**
 * For a run's owner, which outlasts whoever started it. Only stopping a clone ends all that was left
 * running in it. It returns once the run has ended and its stop is journalled, and never throws.
 */
export async function stopIfCloneOutOfTime(runner: CloneRunner, job: OwnedJob): Promise<void> {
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
    return stopClones(runner, engagement, [clone.name], { why })
      .catch(async () => {
        // Its files could not be collected. A reboot keeps them.
        const { call } = await runner.attach(job.summary.id);
        await call((owner) => owner.restartGuest({ guest: GUEST }));
        await engagement.journal.append(lifecycle('restart', { why }, clone.name));
      })
      .catch(() => {});
  }
}

/** The engagement that `exec` was given. A clone named as a run would escape the journal. */
export async function engagementToExecIn(target: string): Promise<Engagement | undefined> {
  const [id = '', clone] = target.split('__');
  const engagement = await findEngagement(id);
  if (!engagement || clone === undefined) return engagement;
  throw new StudioError(
    'engagement-clone',
    `${target} is a clone, whose commands must go through its journal.`,
    `Use \`range-studio exec ${id} ${clone} -- …\`.`,
  );
}

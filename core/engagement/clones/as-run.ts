/** A clone is also an ordinary run. What is done to it as one is journalled here, or refused. */

import { StudioError } from '../../base/errors.ts';
import { engagementOfProfile } from '../../base/state-paths.ts';
import { lifecycle } from '../../format/journal/entry.ts';
import { findLiveRun, hasName, runLeases } from '../../runtime/find-run.ts';
import { type Engagement, findEngagement } from '../store.ts';
import type { CloneRunner } from './runner.ts';
import { type CloneState, cloneStates, projectOf } from './states.ts';

/** The clone whose run has this id or project, while that run holds a lease. */
export async function cloneOfRun(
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

/** Reboots a guest of any run. A clone's restart goes into its journal first. */
export async function restartGuest(runner: CloneRunner, run: string, guest: string): Promise<void> {
  const { id, call } = await runner.attach(run);
  const found = await cloneOfRun(id);
  await found?.engagement.journal.append(lifecycle('restart', {}, found.clone.name));
  await call((owner) => owner.restartGuest({ guest }));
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

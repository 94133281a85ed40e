/**
 * The steps of an engagement that the studio does in its own process. Each engagement has one step
 * under way at most, which every window sees, and which a reload does not interrupt.
 */

import { dirname } from 'node:path';
import { type Failure, StudioError, toFailure } from '../../core/base/errors.ts';
import { vaultsFolder } from '../../core/base/state-paths.ts';
import { sealEngagement } from '../../core/engagement/seal.ts';
import { type Engagement, requireEngagement } from '../../core/engagement/store.ts';
import type { RunEvent } from '../../core/format/run/events.ts';
import { chooseSigner, listKeys, unlockKey } from '../../core/storage/keys/key-store.ts';
import { loadRange } from '../../core/storage/range/load.ts';
import { machineKey } from '../../core/storage/vault/machine-key.ts';
import { ownInStudio } from '../runs/studio-runs.ts';
import { requireTrust } from '../runs/trust.ts';
import { provision, type StartJob, startClone, stopClone, teardown } from './clones.ts';
import { collectAll } from './collect.ts';
import { connectLinks } from './links.ts';
import { cloneStates, requireClone } from './running.ts';
import { stopIfClone, stopIfCloneOutOfTime } from './unjournalled.ts';

export const STUDIO_STEPS = [
  'provision',
  'start',
  'connect',
  'disconnect',
  'collect',
  'stop',
  'teardown',
  'seal',
] as const;

export interface StepRequest {
  step: (typeof STUDIO_STEPS)[number];
  /** For `start` and `stop`. Omitted, all of them. */
  clone?: string;
  /** False gives up the files of the clones that `stop` or `teardown` ends. */
  collect?: boolean;
  /** For `provision`: the user trusts the recipes beside the manifest. */
  trust?: boolean;
  /** For `seal`, where the user has keys of their own. */
  key?: string;
  password?: string;
}

/** The step under way, or the last one if it failed. */
export interface Activity extends Pick<StepRequest, 'step' | 'clone'> {
  /** The build or boot that it waits for. */
  run?: string;
  stage?: string;
  failure?: Failure;
}

const activities = new Map<string, Activity>();
const heldLinks = new Map<string, () => Promise<void>>();

export function studioState(id: string): { activity: Activity | null; holds_links: boolean } {
  return { activity: activities.get(id) ?? null, holds_links: heldLinks.has(id) };
}

async function closeLinks(id: string): Promise<void> {
  await heldLinks.get(id)?.();
}

/** Returns once they are open. They stay so until they are closed, or the studio ends. */
function openLinks(engagement: Engagement): Promise<void> {
  const { id } = engagement;
  const closing = new AbortController();
  return new Promise((resolve, reject) => {
    const closed: Promise<unknown> = connectLinks(engagement, closing.signal, () => {
      heldLinks.set(id, async () => {
        closing.abort();
        await closed;
      });
      void closed.then(() => heldLinks.delete(id));
      resolve();
    }).catch(reject);
  });
}

function jobStarter({ id, file }: Engagement, activity: Activity, trust?: boolean): StartJob {
  const report = (event: RunEvent): void => {
    if (event.type !== 'stage' || event.status !== 'start') return;
    activity.stage = [event.stage, event.fields.image ?? event.fields.recipe].join(' ').trim();
  };
  // The clones end with the studio, so their files are collected before it does.
  const beforeQuitting = async (run: string): Promise<void> => {
    await closeLinks(id);
    await stopIfClone(run);
  };
  return async (request) => {
    if (request.mode === 'build')
      await requireTrust(await loadRange(request.path), trust, dirname(file));
    const job = await ownInStudio(request, { onEvent: report, beforeQuitting });
    activity.run = job.summary.id;
    void stopIfCloneOutOfTime(job);
    const outcome = await job.settled;
    if (outcome.run.failure) throw StudioError.from(outcome.run.failure);
    activity.run = undefined;
    return outcome;
  };
}

async function seal(engagement: Engagement, { key, password = '' }: StepRequest): Promise<void> {
  const hasOwnKey = (await listKeys()).some(({ can_sign }) => can_sign);
  await sealEngagement(engagement, {
    into: vaultsFolder(),
    key: hasOwnKey ? await unlockKey(await chooseSigner(key), password) : await machineKey(),
  });
}

async function perform(
  engagement: Engagement,
  request: StepRequest,
  startJob: StartJob,
): Promise<unknown> {
  const { step, clone, collect } = request;
  const names = clone ? [clone] : (await cloneStates(engagement)).map(({ name }) => name);
  switch (step) {
    case 'provision':
      return provision(engagement, startJob);
    case 'start':
      for (const name of names)
        await startClone(engagement, await requireClone(engagement, name), startJob);
      return;
    case 'connect':
      return openLinks(engagement);
    case 'disconnect':
      return closeLinks(engagement.id);
    case 'collect':
      return collectAll(engagement);
    case 'stop':
      for (const name of names)
        await stopClone(engagement, await requireClone(engagement, name), { collect });
      return;
    case 'teardown':
      await closeLinks(engagement.id);
      return teardown(engagement, { collect });
    case 'seal':
      return seal(engagement, request);
  }
}

/** Gives the step's failure, which also stays in the engagement's activity until the next step. */
export async function takeStep(id: string, request: StepRequest): Promise<Failure | null> {
  const engagement = await requireEngagement(id);
  const current = activities.get(id);
  if (current && !current.failure) {
    const message = `"${id}" is busy with its ${current.step} step.`;
    throw new StudioError('engagement-busy', message, 'Wait until that has ended.');
  }
  const activity: Activity = { step: request.step, clone: request.clone };
  activities.set(id, activity);
  try {
    await perform(engagement, request, jobStarter(engagement, activity, request.trust));
    activities.delete(id);
    return null;
  } catch (error) {
    activity.failure = toFailure(error);
    return activity.failure;
  }
}

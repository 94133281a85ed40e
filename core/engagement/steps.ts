/**
 * The steps of an engagement that the studio does in its own process. Each engagement has one step
 * under way at most, which every window sees, and which a reload does not interrupt.
 */

import { dirname } from 'node:path';
import { type Failure, StudioError, toFailure } from '../base/errors.ts';
import { vaultsFolder } from '../base/state-paths.ts';
import { watchChanges } from '../base/waiting.ts';
import { requireTrust } from '../build/trust.ts';
import type { RunEvent } from '../format/run/events.ts';
import type { OwnedJob } from '../runtime/attached-run.ts';
import { loadRange } from '../storage/range/load.ts';
import type { SealedVault } from '../storage/vault/seal.ts';
import { chosenKey, type SealRequest } from '../storage/vault/studio-signing.ts';
import { collectAll } from './clones/collect.ts';
import { provision, startClones, stopClones, teardown } from './clones/lifecycle.ts';
import { connectLinks } from './clones/links.ts';
import type { CloneRunner } from './clones/runner.ts';
import { cloneStates } from './clones/states.ts';
import { stopIfClone, stopIfCloneOutOfTime } from './clones/stop-as-run.ts';
import { sealEngagement } from './seal.ts';
import { type Engagement, listEngagements, requireEngagement } from './store.ts';
import { type EngagementSummary, summarise } from './summary.ts';

const WATCH_INTERVAL_MS = 700;

export const STUDIO_STEPS = [
  'provision',
  'start',
  'connect',
  'disconnect',
  'collect',
  'stop',
  'teardown',
] as const;

export interface StepRequest {
  step: (typeof STUDIO_STEPS)[number];
  /** For `start` and `stop`. Omitted, all of them. */
  clone?: string;
  /** False gives up the files of the clones that `stop` or `teardown` ends. */
  collect?: boolean;
  /** For `provision`: the user trusts the recipes beside the manifest. */
  trust?: boolean;
}

/** The step under way, or the last one if it failed. */
export interface Activity {
  step: StepRequest['step'] | 'seal';
  clone?: string;
  /** The build or boot that it waits for. */
  run?: string;
  stage?: string;
  failure?: Failure;
}

const activities = new Map<string, Activity>();
const heldLinks = new Map<string, () => Promise<void>>();

export interface WatchedEngagement extends EngagementSummary {
  activity: Activity | null;
  holds_links: boolean;
}

/** Every engagement, again whenever one changes. */
export function watchEngagements(signal?: AbortSignal): AsyncGenerator<WatchedEngagement[]> {
  const watched = async (engagement: Engagement): Promise<WatchedEngagement> => ({
    // The activity is read first: a step that has ended is never shown with the state before it.
    activity: structuredClone(activities.get(engagement.id)) ?? null,
    holds_links: heldLinks.has(engagement.id),
    ...(await summarise(engagement)),
  });
  const read = async () => Promise.all((await listEngagements()).map(watched));
  return watchChanges(read, WATCH_INTERVAL_MS, signal);
}

async function closeLinks(id: string): Promise<void> {
  await heldLinks.get(id)?.();
}

/** Returns once they are open. They stay so until they are closed, or the studio ends. */
function openLinks(runner: CloneRunner, engagement: Engagement): Promise<void> {
  const { id } = engagement;
  const closing = new AbortController();
  return new Promise((resolve, reject) => {
    const closed: Promise<unknown> = connectLinks(runner, engagement, closing.signal, () => {
      heldLinks.set(id, async () => {
        closing.abort();
        await closed;
      });
      void closed.then(() => heldLinks.delete(id));
      resolve();
    }).catch(reject);
  });
}

/** The same runner, which also asks for trust before a build and keeps the activity up to date. */
function reporting(
  runner: CloneRunner,
  { id, file }: Engagement,
  activity: Activity,
  trust?: boolean,
): CloneRunner {
  const report = (event: RunEvent): void => {
    if (event.type !== 'stage' || event.status !== 'start') return;
    activity.stage = [event.stage, event.fields.image ?? event.fields.recipe].join(' ').trim();
  };
  // The clones end with the studio, so their files are collected before it does.
  const beforeQuitting = async (run: string): Promise<void> => {
    await closeLinks(id);
    await stopIfClone(runner, run);
  };
  const start: CloneRunner['start'] = async (request) => {
    if (request.mode === 'build')
      await requireTrust(await loadRange(request.path), trust, dirname(file));
    const onStarted = (job: OwnedJob): void => {
      activity.run = job.summary.id;
      void stopIfCloneOutOfTime(runner, job);
    };
    const outcome = await runner.start(request, { onEvent: report, onStarted, beforeQuitting });
    activity.run = undefined;
    return outcome;
  };
  return { ...runner, start };
}

async function perform(
  runner: CloneRunner,
  engagement: Engagement,
  request: StepRequest,
): Promise<unknown> {
  const { step, clone, collect } = request;
  const names = clone ? [clone] : (await cloneStates(engagement)).map(({ name }) => name);
  switch (step) {
    case 'provision':
      return provision(runner, engagement);
    case 'start':
      return startClones(runner, engagement, names);
    case 'connect':
      return openLinks(runner, engagement);
    case 'disconnect':
      return closeLinks(engagement.id);
    case 'collect':
      return collectAll(runner, engagement);
    case 'stop':
      return stopClones(runner, engagement, names, { collect });
    case 'teardown':
      await closeLinks(engagement.id);
      return teardown(runner, engagement, { collect });
  }
}

function begin(id: string, activity: Activity): Activity {
  const current = activities.get(id);
  if (current && !current.failure) {
    const message = `"${id}" is busy with its ${current.step} step.`;
    throw new StudioError('engagement-busy', message, 'Wait until that has ended.');
  }
  activities.set(id, activity);
  return activity;
}

/** Gives the step's failure, which also stays in the engagement's activity until the next step. */
export async function takeStep(
  runner: CloneRunner,
  id: string,
  request: StepRequest,
): Promise<Failure | null> {
  const engagement = await requireEngagement(id);
  const activity = begin(id, { step: request.step, clone: request.clone });
  try {
    await perform(reporting(runner, engagement, activity, request.trust), engagement, request);
    activities.delete(id);
    return null;
  } catch (error) {
    activity.failure = toFailure(error);
    return activity.failure;
  }
}

/** Rejects with its failure, and keeps that in the activity too, for a window that has reloaded. */
export async function takeSealStep(
  id: string,
  request: SealRequest,
): Promise<SealedVault & { publicKeyFile: string }> {
  const { withhold, timestamp } = request;
  const engagement = await requireEngagement(id);
  const activity = begin(id, { step: 'seal' });
  try {
    const { key, publicKeyFile } = await chosenKey(request);
    const sealed = await sealEngagement(engagement, {
      into: vaultsFolder(),
      key,
      withhold,
      timestamp,
    });
    activities.delete(id);
    return { ...sealed, publicKeyFile };
  } catch (error) {
    activity.failure = toFailure(error);
    throw error;
  }
}

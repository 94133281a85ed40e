/** However a clone's run comes to be stopped, its files are collected and its journal tells. */

import { setTimeout as delay } from 'node:timers/promises';
import { lifecycle } from '../../format/journal/entry.ts';
import type { Binding } from '../../format/record/binding.ts';
import type { OwnedJob } from '../../runtime/attached-run.ts';
import { deadlineOf, OUT_OF_TIME } from '../budget.ts';
import { GUEST } from '../profile-range.ts';
import { findEngagement } from '../store.ts';
import { cloneOfRun } from './as-run.ts';
import { stopClones } from './lifecycle.ts';
import type { CloneRunner } from './runner.ts';

const DEADLINE_POLL_MS = 1000;

/** Collects from a clone and journals its stop. It does nothing to any other run. */
export async function stopIfClone(runner: CloneRunner, run: string): Promise<void> {
  const found = await cloneOfRun(run);
  if (found) await stopClones(runner, found.engagement, [found.clone.name]);
}

export async function stopRunOrClone(runner: CloneRunner, run: string): Promise<Binding | null> {
  await stopIfClone(runner, run);
  return runner.stop(run);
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

import { setMaxListeners } from 'node:events';
import type { Range } from '../definition/schema.ts';
import { StudioError } from '../errors.ts';
import type { Image } from '../runtime/images/resolve.ts';
import type { LiveRange } from '../runtime/live-range.ts';
import type { Reporter } from '../runtime/workplace.ts';
import { installActivity } from './activities.ts';
import type { GuestInputs } from './inputs.ts';
import { runRecipe } from './run-recipe.ts';
import { type SettleOptions, settle } from './settle.ts';

export interface Provisioning extends SettleOptions {
  definition: Range;
  range: LiveRange;
  /** The guests that have a way out to wait for. */
  connected: Set<string>;
  logFolder: string;
  recipeBudgetSeconds?: number;
}

/** A capture leaves out an image's volumes, and with them whatever recipes put there. */
export function requireCapturable({ guest, steps }: GuestInputs, base: Image): void {
  const volumes = Object.keys(base.config.Volumes ?? {});
  if (volumes.length === 0) return;
  throw new StudioError(
    'image-volume-not-captured',
    `The image of "${guest.name}" keeps ${volumes.join(' and ')} in a volume, so what a build put there would be lost.`,
    'Provision an image that declares no VOLUME, such as debian, or use this one without recipes.',
    { details: steps[0]?.where },
  );
}

async function provisionGuest(
  reporter: Reporter,
  inputs: GuestInputs,
  work: Provisioning,
): Promise<void> {
  const { guest, steps, activities } = inputs;
  const { definition, range, logFolder, recipeBudgetSeconds } = work;
  const { channel } = range.guest(guest.name);
  if (work.connected.has(guest.name)) await settle(reporter, channel, work);
  for (const [index, step] of steps.entries()) {
    const run = { range: definition, plan: range.plan, guest, channel, step, logFolder };
    await reporter.stage('recipe', { guest: guest.name, recipe: step.recipe.name }, () =>
      runRecipe(reporter, { ...run, position: index + 1, budgetSeconds: recipeBudgetSeconds }),
    );
  }
  for (const [index, activity] of activities.entries()) {
    await reporter.stage('activity', { guest: guest.name, script: activity.script }, () =>
      installActivity(channel, activity, index, reporter.signal),
    );
  }
}

/** Each guest's recipes in order, and the guests side by side. The first failure stops the others. */
export async function provision(
  reporter: Reporter,
  guests: GuestInputs[],
  work: Provisioning,
): Promise<void> {
  const stop = new AbortController();
  const cancel = (): void => stop.abort(reporter.signal.reason);
  reporter.signal.throwIfAborted();
  reporter.signal.addEventListener('abort', cancel);
  const shared = { ...reporter, signal: stop.signal };
  setMaxListeners(0, stop.signal);
  const failures: unknown[] = [];
  const provisionOne = (inputs: GuestInputs): Promise<void> =>
    provisionGuest(shared, inputs, work).catch((error: unknown) => {
      failures.push(error);
      stop.abort();
    });
  await Promise.all(guests.map(provisionOne));
  reporter.signal.removeEventListener('abort', cancel);
  if (failures.length > 0) throw failures[0];
}

import { setMaxListeners } from 'node:events';
import type { Range } from '../model/definition/schema.ts';
import type { LiveRange } from '../runtime/live-range.ts';
import type { Reporter } from '../runtime/run-context.ts';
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

async function provisionGuest(
  reporter: Reporter,
  inputs: GuestInputs,
  work: Provisioning,
): Promise<void> {
  const { guest, steps, activities } = inputs;
  const { definition, range, logFolder, recipeBudgetSeconds } = work;
  const { channel } = range.guest(guest.name);
  const workbench = () => range.workbench();
  if (work.connected.has(guest.name)) await settle(reporter, channel, work);
  for (const [index, step] of steps.entries()) {
    const run = { range: definition, plan: range.plan, guest, channel, workbench, step, logFolder };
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

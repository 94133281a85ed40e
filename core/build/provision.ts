import { randomBytes } from 'node:crypto';
import { EventEmitter, once, setMaxListeners } from 'node:events';
import type { Range } from '../model/definition/schema.ts';
import type { LiveRange } from '../runtime/live-range.ts';
import type { Reporter } from '../runtime/run-context.ts';
import { installActivity } from './activities.ts';
import type { GuestInputs, Step } from './inputs.ts';
import { awaitedBy } from './recipe-order.ts';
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

/** What the guests of one build share. */
class Together {
  readonly secret = randomBytes(16).toString('hex');
  readonly #guests: Map<string, GuestInputs>;
  readonly #finished = new Set<Step>();
  readonly #progress = new EventEmitter().setMaxListeners(0);

  constructor(guests: GuestInputs[]) {
    this.#guests = new Map(guests.map((inputs) => [inputs.guest.name, inputs]));
  }

  finish(step: Step): void {
    this.#finished.add(step);
    this.#progress.emit('finished');
  }

  async turnOf(guest: string, step: Step, signal: AbortSignal): Promise<void> {
    const awaited = awaitedBy(this.#guests, { guest, step });
    while (!awaited.every((other) => this.#finished.has(other.step)))
      await once(this.#progress, 'finished', { signal }).catch(() => signal.throwIfAborted());
  }
}

async function provisionGuest(
  reporter: Reporter,
  inputs: GuestInputs,
  work: Provisioning,
  together: Together,
): Promise<void> {
  const { guest, steps, activities } = inputs;
  const { definition, range, logFolder, recipeBudgetSeconds } = work;
  const { channel } = range.guest(guest.name);
  const workbench = () => range.workbench();
  if (work.connected.has(guest.name)) await settle(reporter, channel, work);
  for (const [index, step] of steps.entries()) {
    const run = { range: definition, plan: range.plan, guest, channel, workbench, step, logFolder };
    await together.turnOf(guest.name, step, reporter.signal);
    await reporter.stage('recipe', { guest: guest.name, recipe: step.recipe.name }, () =>
      runRecipe(reporter, {
        ...run,
        position: index + 1,
        budgetSeconds: recipeBudgetSeconds,
        secret: together.secret,
      }),
    );
    together.finish(step);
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
  const together = new Together(guests);
  const provisionOne = (inputs: GuestInputs): Promise<void> =>
    provisionGuest(shared, inputs, work, together).catch((error: unknown) => {
      failures.push(error);
      stop.abort();
    });
  await Promise.all(guests.map(provisionOne));
  reporter.signal.removeEventListener('abort', cancel);
  if (failures.length > 0) throw failures[0];
}

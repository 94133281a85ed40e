import { closeSync, openSync, writeFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import type { ErrorCode } from '../base/error-codes.ts';
import { StudioError } from '../base/errors.ts';
import type { Guest } from '../model/definition/guests.ts';
import type { Range } from '../model/definition/schema.ts';
import type { Plan, PlanGuest } from '../model/plan/types.ts';
import { type Channel, DEFAULT_BUDGET_MS } from '../runtime/channel/channel.ts';
import type { Reporter } from '../runtime/run-context.ts';
import type { Step } from './inputs.ts';
import type { GroupOutcome } from './process-group.ts';
import { recipeDigest } from './recipe-bundle.ts';
import { recipeShell, runOnThisMachine } from './recipe-process.ts';
import { runInWorkbench } from './workbench-recipe.ts';

const DEFAULT_RECIPE_BUDGET_SECONDS = 1800;
const OUTPUT_LIMIT_MIB = 64;
const TAIL_CHARACTERS = 2000;

export interface RecipeRun {
  range: Range;
  plan: Plan;
  guest: Guest;
  channel: Channel;
  workbench(): Promise<Channel>;
  step: Step;
  /** Counts from 1 among the guest's steps. */
  position: number;
  logFolder: string;
  budgetSeconds?: number;
  /** Random, and the same for every recipe of one build. */
  secret: string;
}

function contractVariables({
  range,
  plan,
  guest,
  step,
  secret,
}: RecipeRun): Record<string, string | undefined> {
  const byGuest = (value: (guest: PlanGuest) => unknown): string =>
    JSON.stringify(Object.fromEntries(plan.guests.map((each) => [each.name, value(each)])));
  return {
    IR_GUEST: guest.name,
    IR_GUEST_CIDS: byGuest(({ cid }) => cid),
    IR_GUEST_SOCKETS: '{}',
    IR_GUEST_OS: byGuest(({ os }) => os),
    IR_GUEST_ADDRESSES: byGuest(({ interfaces }) => interfaces[0]?.ip),
    IR_BUILD_SECRET: secret,
    IR_RECIPE: step.recipe.name,
    IR_EXEC_BUDGET_MS: String(DEFAULT_BUDGET_MS),
    // Undefined where nothing is declared, which also hides a value in our own environment.
    IR_ACTIVE_DIRECTORY: JSON.stringify(range.active_directory),
    IR_HOST_DEFENSE: JSON.stringify(guest.role === 'host' ? guest.spec.defense : undefined),
  };
}

function complaint(
  outcome: GroupOutcome | 'flooded',
  budgetSeconds: number,
): [ErrorCode, string, string] | undefined {
  if (outcome === 'flooded') {
    return [
      'recipe-output-limit',
      `printed more than ${OUTPUT_LIMIT_MIB} MiB`,
      'Send bulky output to a file in the guest.',
    ];
  }
  if (outcome.kind === 'expired') {
    return [
      'recipe-timeout',
      `was still running after ${budgetSeconds} s`,
      'See where its log stops, or raise --recipe-budget.',
    ];
  }
  if (outcome.kind === 'left-children') {
    const hint = 'End it with `wait`. A service for the guest belongs in a systemd unit there.';
    return ['recipe-left-children', 'left processes running, which were killed', hint];
  }
  if (outcome.status === 0) return undefined;
  const hint = 'Read its log. Build with --keep to look inside the guest as it was left.';
  return [
    'recipe-failed',
    `exited with ${typeof outcome.status === 'number' ? 'status ' : ''}${outcome.status}`,
    hint,
  ];
}

/** Runs one recipe's entrypoint against one guest: on this machine if it has `sh`. */
export async function runRecipe(reporter: Reporter, run: RecipeRun): Promise<void> {
  const { guest, step, logFolder, budgetSeconds = DEFAULT_RECIPE_BUDGET_SECONDS } = run;
  const { recipe } = step;
  await mkdir(logFolder, { recursive: true });
  const logPath = join(logFolder, `${guest.name}-${run.position}-${recipe.name}.log`);
  const stop = new AbortController();
  const cancel = (): void => stop.abort(reporter.signal.reason);
  reporter.signal.addEventListener('abort', cancel);
  const decoder = new StringDecoder('utf8');
  let log: number | undefined;
  let printed = 0;
  let tail = '';

  function onOutput(bytes: Buffer): void {
    printed += bytes.length;
    if (printed > OUTPUT_LIMIT_MIB * 2 ** 20) stop.abort('flooded');
    if (stop.signal.aborted) return;
    const text = decoder.write(bytes);
    tail = (tail + text).slice(-TAIL_CHARACTERS);
    reporter.emit({ type: 'log', source: 'recipe', name: guest.name, text });
    try {
      if (log !== undefined) writeFileSync(log, bytes);
    } catch (error) {
      stop.abort(error);
    }
  }

  try {
    reporter.signal.throwIfAborted();
    log = openSync(logPath, 'w');
    const spec = {
      recipe,
      guest: run.channel,
      env: { ...step.vars, ...contractVariables(run) },
      budgetMs: budgetSeconds * 1000,
      signal: stop.signal,
      onOutput,
    };
    const running = recipeShell()
      ? runOnThisMachine(spec, logFolder)
      : runInWorkbench(await run.workbench(), spec);
    const outcome = await running.catch((error: unknown) =>
      error === 'flooded' ? error : Promise.reject(error),
    );
    // The limit or the disk may have been reached by the very last of its output.
    if (stop.signal.reason !== 'flooded') stop.signal.throwIfAborted();
    const [code, what, hint = ''] =
      complaint(stop.signal.aborted ? 'flooded' : outcome, budgetSeconds) ?? [];
    if (!code) {
      if ((await recipeDigest(recipe).catch(() => undefined)) === step.digest) return;
      const message = `${recipe.folder} changed while its recipe ran, so this build is out of date already. A recipe should write its own files under \`mktemp -d\`.`;
      reporter.emit({ type: 'notice', code: 'recipe-changed', message });
      return;
    }
    const details = { ...step.where, log_path: logPath, log_tail: tail };
    throw new StudioError(code, `The recipe "${recipe.name}" for "${guest.name}" ${what}.`, hint, {
      details,
    });
  } finally {
    reporter.signal.removeEventListener('abort', cancel);
    if (log !== undefined) closeSync(log);
  }
}

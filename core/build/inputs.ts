import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { decodeText } from '../base/decode.ts';
import { type FailureDetails, StudioError } from '../base/errors.ts';
import { unlessMissing } from '../base/files.ts';
import { closestName } from '../model/definition/closest-name.ts';
import type { Loc } from '../model/definition/diagnostics.ts';
import { type Guest, guestsOf } from '../model/definition/guests.ts';
import type { Host, ProvisioningStep } from '../model/definition/schema.ts';
import type { Plan, PlanGuest } from '../model/plan/types.ts';
import { DOCKERFILE_REPOSITORY } from '../runtime/images/dockerfile.ts';
import type { LoadedRange } from '../storage/range/load.ts';
import { jsonDigest, type Recipe, readRecipe, recipeDigest } from './recipe-bundle.ts';
import { recipeFolders } from './recipe-library.ts';
import { requireNoCycle, tiedGuests } from './recipe-order.ts';

const MAX_ACTIVITY_BYTES = 2 ** 20;

export interface Step {
  recipe: Recipe;
  digest: string;
  /** Every input, as the entrypoint's environment holds it. */
  vars: Record<string, string>;
  where: FailureDetails;
}

export type Activity = Host['scheduled_activity'][number] & { text: string; where: FailureDetails };

/** What one guest is built from, apart from its base image. */
export interface GuestInputs {
  guest: Guest;
  steps: Step[];
  activities: Activity[];
  /** The guests that it is built together with. Its digest covers theirs. */
  tiedTo: string[];
  digest: string;
}

export function whereIn(loaded: LoadedRange, guest: Guest, ...loc: Loc): FailureDetails {
  return { guest: guest.name, file: loaded.file, line: loaded.lineOf([...guest.loc, ...loc]) };
}

function suggest(name: string, known: string[], otherwise: string): string {
  const closest = closestName(name, known);
  return closest ? `Did you mean "${closest}"?` : otherwise;
}

function stepVars(
  step: ProvisioningStep,
  recipe: Recipe,
  details: FailureDetails,
): Record<string, string> {
  const names = Object.keys(recipe.inputs);
  const unknown = Object.keys(step.vars).find((name) => !names.includes(name));
  if (unknown !== undefined) {
    const hint = suggest(unknown, names, `Its inputs are: ${names.join(', ') || 'none'}.`);
    throw new StudioError(
      'recipe-var-unknown',
      `The recipe "${recipe.name}" has no input "${unknown}".`,
      hint,
      { details },
    );
  }
  const entries = names.map((name) => {
    const value = Object.hasOwn(step.vars, name) ? step.vars[name] : recipe.inputs[name]?.default;
    if (value !== undefined) return [name, String(value)];
    const hint = `Add it under "vars". ${recipe.inputs[name]?.description ?? ''}`.trim();
    throw new StudioError(
      'recipe-var-missing',
      `The recipe "${recipe.name}" needs the input "${name}".`,
      hint,
      { details },
    );
  });
  return Object.fromEntries(entries);
}

async function resolveStep(
  step: ProvisioningStep,
  bundles: Map<string, () => Promise<Pick<Step, 'recipe' | 'digest'>>>,
  details: FailureDetails,
): Promise<Step> {
  const bundle = bundles.get(step.recipe);
  if (!bundle) {
    const hint = suggest(
      step.recipe,
      [...bundles.keys()],
      `Put it in recipes/${step.recipe}/ beside range.yaml.`,
    );
    throw new StudioError('recipe-not-resolved', `There is no recipe "${step.recipe}".`, hint, {
      details,
    });
  }
  const { recipe, digest } = await bundle();
  if (step.version !== undefined && step.version !== recipe.version) {
    const message = `The recipe "${recipe.name}" is version ${recipe.version}, and ${step.version} is pinned.`;
    throw new StudioError(
      'recipe-version-mismatch',
      message,
      'Change the pin, or supply that version.',
      { details },
    );
  }
  if (recipe.mode !== 'online') {
    const message = `The recipe "${recipe.name}" is an offline one, and recipes run only against a booted guest.`;
    throw new StudioError('recipe-mode-unsupported', message, 'Use a recipe with "mode: online".', {
      details,
    });
  }
  return { recipe, digest, vars: stepVars(step, recipe, details), where: details };
}

async function readActivity(
  loaded: LoadedRange,
  script: string,
  details: FailureDetails,
): Promise<string> {
  const path = join(loaded.folder, 'activities', script);
  const stats = await unlessMissing(stat(path));
  if (!stats?.isFile() || stats.size > MAX_ACTIVITY_BYTES) {
    const problem = stats?.isFile() ? 'is larger than 1 MiB' : 'does not exist';
    const hint = 'Put a script of that name in activities/ beside range.yaml.';
    throw new StudioError('activity-script-invalid', `The activity ${path} ${problem}.`, hint, {
      details,
    });
  }
  return decodeText(await readFile(path)).text.replaceAll('\r\n', '\n');
}

/** A Dockerfile's image is named after its context, so the name stands for that. */
export function containerKey({ container_digest, image }: PlanGuest): string | undefined {
  const isBuilt = image.name.startsWith(`${DOCKERFILE_REPOSITORY}:`);
  return container_digest && `${container_digest} ${isBuilt ? image.name : ''}`;
}

/** The inputs of each guest that a build changes, by name. Refuses before anything boots. */
export async function resolveInputs(
  loaded: LoadedRange,
  plan: Plan,
): Promise<Map<string, GuestInputs>> {
  const bundles = new Map(
    [...(await recipeFolders(loaded.folder))].map(([name, { folder }]) => {
      let read: Promise<Pick<Step, 'recipe' | 'digest'>> | undefined;
      const load = async (): Promise<Pick<Step, 'recipe' | 'digest'>> => {
        const recipe = await readRecipe(folder);
        return { recipe, digest: await recipeDigest(recipe) };
      };
      return [name, () => (read ??= load())];
    }),
  );
  const inputs = new Map<string, GuestInputs>();
  for (const guest of guestsOf(loaded.range)) {
    const steps: Step[] = [];
    const activities: Activity[] = [];
    for (const [index, step] of guest.spec.provisioning.entries()) {
      steps.push(await resolveStep(step, bundles, whereIn(loaded, guest, 'provisioning', index)));
    }
    for (const [index, activity] of (guest.role === 'host'
      ? guest.spec.scheduled_activity
      : []
    ).entries()) {
      const where = whereIn(loaded, guest, 'scheduled_activity', index);
      activities.push({
        ...activity,
        where,
        text: await readActivity(loaded, activity.script, where),
      });
    }
    if (steps.length + activities.length === 0) continue;
    const planned = plan.guests.find(({ name }) => name === guest.name);
    const digest = jsonDigest({
      declared: guest.spec,
      alias: loaded.studio.images?.[guest.spec.image ?? ''] ?? loaded.studio.images?.['*'],
      // A recipe may bake in an address that was allocated rather than declared.
      addresses: planned?.interfaces.map(({ ip }) => ip),
      kind: planned?.kind === 'vm' ? 'vm' : undefined,
      container: planned && containerKey(planned),
      active_directory: loaded.range.active_directory,
      recipes: steps.map(({ digest: recipe, vars }) => ({ recipe, vars })),
      activities: activities.map(({ text }) => text),
    });
    inputs.set(guest.name, { guest, steps, activities, tiedTo: [], digest });
  }
  requireNoCycle(inputs);
  const ties = tiedGuests(inputs);
  return new Map(
    [...inputs].map(([name, own]) => {
      const tiedTo = ties.get(name) ?? [];
      const digests = [name, ...tiedTo].map((one) => inputs.get(one)?.digest);
      return [name, tiedTo.length > 0 ? { ...own, tiedTo, digest: jsonDigest(digests) } : own];
    }),
  );
}

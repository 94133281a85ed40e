import type { LoadedRange } from '../definition/load.ts';
import { StudioError } from '../errors.ts';
import type { Plan } from '../plan/types.ts';
import type { Engine } from '../runtime/engine/connect.ts';
import { findImage } from '../runtime/images/resolve.ts';
import { type GuestInputs, resolveInputs } from './inputs.ts';
import { type BuiltGuest, type Manifest, readManifests } from './manifest.ts';
import { jsonDigest } from './recipe-bundle.ts';

const ABSENT_INPUT = new Set(['recipe-not-resolved', 'activity-script-invalid']);

export function buildKey({ digest }: GuestInputs, baseDigest: string): string {
  return jsonDigest({ inputs: digest, base: baseDigest });
}

async function imagesPresent(engine: Engine, guests: BuiltGuest[]): Promise<boolean> {
  return (await Promise.all(guests.map(({ image }) => findImage(engine, image)))).every(Boolean);
}

/** An earlier capture of this guest from the same inputs, if the engine still has it. */
export async function findReusable(
  engine: Engine,
  manifests: Manifest[],
  guest: string,
  key: string,
): Promise<BuiltGuest | undefined> {
  for (const { guests } of manifests) {
    const built = guests[guest];
    if (built?.key === key && (await imagesPresent(engine, [built]))) return built;
  }
  return undefined;
}

/** The manifest of an earlier build that building now would only repeat. */
export async function findIdenticalBuild(
  engine: Engine,
  plan: Plan,
  inputs: Map<string, GuestInputs>,
): Promise<Manifest | undefined> {
  const names = [...new Set(plan.guests.map(({ image }) => image.name))];
  const digests = new Map(
    await Promise.all(
      names.map(async (name) => [name, (await findImage(engine, name))?.id] as const),
    ),
  );
  for (const manifest of await readManifests(plan.range.name)) {
    const isSame =
      manifest.spec_hash === plan.range.spec_hash &&
      plan.guests.every(
        ({ name, image }) => manifest.base_images[name] === digests.get(image.name),
      ) &&
      [...inputs].every(([name, { digest }]) => manifest.guests[name]?.inputs === digest);
    if (isSame && (await imagesPresent(engine, Object.values(manifest.guests)))) return manifest;
  }
  return undefined;
}

export interface BuildQuery {
  loaded: LoadedRange;
  plan: Plan;
  /** Guests whose image was chosen on the command line: their build must start from it. */
  aliased: Set<string>;
  /** Without one, the manifest's word is taken that its images exist. */
  engine: Engine | undefined;
}

/** The build that a range with content boots from. Undefined when it has no content. */
export async function requireBuild({
  loaded,
  plan,
  aliased,
  engine,
}: BuildQuery): Promise<Manifest | undefined> {
  if (!plan.requirements.build) return undefined;
  const manifests = await readManifests(plan.range.name);
  const candidates = manifests.filter(({ spec_hash }) => spec_hash === plan.range.spec_hash);
  let reason = manifests.length > 0 ? 'has changed since it was last built' : 'has not been built';
  // A build stands without its recipes at hand; when they are, they must be the ones it ran.
  const unlessAbsent = (error: unknown): undefined => {
    if (error instanceof StudioError && ABSENT_INPUT.has(error.code)) return undefined;
    throw error;
  };
  const inputs =
    candidates.length > 0 ? await resolveInputs(loaded, plan).catch(unlessAbsent) : undefined;
  for (const manifest of candidates) {
    const stale = [...(inputs ?? [])].find(
      ([name, { digest }]) => manifest.guests[name]?.inputs !== digest,
    );
    const rebased = plan.guests.find(({ name, image }) => {
      const base = manifest.guests[name]?.base.name ?? image.name;
      return aliased.has(name) && base !== image.name;
    });
    if (stale)
      reason = `was built before the recipes, activities or image of "${stale[0]}" changed`;
    else if (rebased)
      reason = `was not built with ${rebased.image.name} as the image of "${rebased.name}"`;
    else if (!engine || (await imagesPresent(engine, Object.values(manifest.guests))))
      return manifest;
    else reason = 'was built, but the engine no longer has its images';
  }
  throw new StudioError(
    'range-not-built',
    `The range "${plan.range.name}" declares guest content and ${reason}.`,
    `Run \`range-studio build ${loaded.folder}\`${aliased.size > 0 ? ' with the same --image options' : ''}.`,
  );
}

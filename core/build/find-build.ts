import { StudioError } from '../base/errors.ts';
import type { BuiltGuest, Manifest } from '../format/build/manifest.ts';
import type { Plan, PlanGuest } from '../model/plan/types.ts';
import type { Image } from '../runtime/images/image.ts';
import type { ImageStore } from '../runtime/images/image-store.ts';
import type { LoadedRange } from '../storage/range/load.ts';
import { containerKey, type GuestInputs, resolveInputs } from './inputs.ts';
import { allowedManifests } from './pin.ts';
import { requireNotRefused } from './proof-state.ts';
import { jsonDigest } from './recipe-bundle.ts';

const ABSENT_INPUT = new Set(['recipe-not-resolved', 'activity-script-invalid']);

export function buildKey({ digest }: GuestInputs, baseDigest: string): string {
  return jsonDigest({ inputs: digest, base: baseDigest });
}

export function containersDigest({ guests }: Plan): string | undefined {
  const keys = guests.map(containerKey);
  return keys.some(Boolean) ? jsonDigest(keys) : undefined;
}

/** By guest: the images that a build fixes. A pulled one fixes them all. */
export function imagesOf({ guests, base_images, pulled }: Manifest): Map<string, string> {
  return new Map([
    ...Object.entries(pulled ? base_images : {}),
    ...Object.entries(guests).map(([name, { image }]) => [name, image] as const),
  ]);
}

/** A guest whose image the build fixes, and that is now to run the other way: it could not boot that. */
function ofOtherKind(manifest: Manifest, plan: Plan): PlanGuest | undefined {
  const fixed = imagesOf(manifest);
  const wasVm = (name: string): boolean => manifest.vms?.includes(name) ?? false;
  return plan.guests.find(({ name, kind }) => fixed.has(name) && wasVm(name) !== (kind === 'vm'));
}

async function imagesPresent(imageStore: ImageStore, manifest: Manifest): Promise<boolean> {
  const ids = [...new Set(imagesOf(manifest).values())];
  return (await Promise.all(ids.map((id) => imageStore.find(id)))).every(Boolean);
}

export async function requireImage(
  imageStore: ImageStore,
  guest: string,
  id: string,
): Promise<Image> {
  const image = await imageStore.find(id);
  if (image) return image;
  throw new StudioError(
    'image-not-in-cache',
    `The engine does not have ${id}, the image pinned for "${guest}".`,
    'Build the range and render it again on this engine.',
  );
}

/** An earlier capture of this guest from the same inputs, if the engine still has it. */
export async function findReusable(
  imageStore: ImageStore,
  manifests: Manifest[],
  guest: string,
  key: string,
): Promise<BuiltGuest | undefined> {
  for (const { guests } of manifests) {
    const built = guests[guest];
    if (built?.key === key && (await imageStore.find(built.image))) return built;
  }
  return undefined;
}

/** The manifest of an earlier build that building now would only repeat. */
export async function findIdenticalBuild(
  imageStore: ImageStore,
  { loaded, plan, aliased }: Omit<BuildQuery, 'imageStore'>,
  inputs: Map<string, GuestInputs>,
): Promise<Manifest | undefined> {
  const bases = await Promise.all(plan.guests.map((guest) => imageStore.findForGuest(guest)));
  for (const manifest of await allowedManifests(plan.range.name, loaded.folder)) {
    const isSame =
      manifest.spec_hash === plan.range.spec_hash &&
      manifest.containers === containersDigest(plan) &&
      !ofOtherKind(manifest, plan) &&
      plan.guests.every(
        ({ name }, index) =>
          (manifest.pulled && !aliased.has(name)) ||
          manifest.base_images[name] === bases[index]?.id,
      ) &&
      [...inputs].every(([name, { digest }]) => manifest.guests[name]?.inputs === digest);
    if (isSame && (await imagesPresent(imageStore, manifest))) return manifest;
  }
  return undefined;
}

export interface BuildQuery {
  loaded: LoadedRange;
  plan: Plan;
  /** Guests whose image was chosen on the command line: their build must start from it. */
  aliased: Set<string>;
  /** Without one, the manifest's word is taken that its images exist. */
  imageStore: ImageStore | undefined;
}

/** The build that fits a range, proven or not, or else why none does. */
export async function findBuild({
  loaded,
  plan,
  aliased,
  imageStore,
}: BuildQuery): Promise<{ manifest?: Manifest; reason: string }> {
  const manifests = await allowedManifests(plan.range.name, loaded.folder);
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
    const other = ofOtherKind(manifest, plan);
    if (other)
      reason = `was not built with "${other.name}" as a ${other.kind === 'vm' ? 'VM' : 'container'}`;
    else if (manifest.containers !== containersDigest(plan))
      reason = 'was built before its container settings, mounted files or Dockerfiles changed';
    else if (stale)
      reason = `was built before the recipes, activities or image of "${stale[0]}" changed`;
    else if (rebased)
      reason = `was not built with ${rebased.image.name} as the image of "${rebased.name}"`;
    else if (!imageStore || (await imagesPresent(imageStore, manifest)))
      return { manifest, reason: '' };
    else reason = 'was built, but the engine no longer has its images';
  }
  return { reason };
}

export function notBuilt(
  { loaded, plan, aliased }: Omit<BuildQuery, 'imageStore'>,
  reason: string,
): StudioError {
  const isVaried = aliased.size > 0 || plan.guests.some(({ kind }) => kind === 'vm');
  return new StudioError(
    'range-not-built',
    `The range "${plan.range.name}" declares guest content and ${reason}.`,
    `Run \`range-studio build ${loaded.folder}\`${isVaried ? ' with the same --image and --runtime options' : ''}, or fetch a published build with \`range-studio pull\`.`,
  );
}

/** The build that a range boots from, unless it is refused. A range with no content needs none. */
export async function requireBuild(query: BuildQuery): Promise<Manifest | undefined> {
  const { manifest, reason } = await findBuild(query);
  if (manifest) requireNotRefused(manifest, query.loaded.folder);
  else if (query.plan.requirements.build) throw notBuilt(query, reason);
  return manifest;
}

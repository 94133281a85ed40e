import type { Manifest } from '../format/build/manifest.ts';
import type { Plan } from '../model/plan/types.ts';
import { dockerfileBuilds } from '../runtime/guest-containers.ts';
import type { Image } from '../runtime/images/image.ts';
import { withDigests } from '../runtime/images/image.ts';
import type { ImageStore } from '../runtime/images/image-store.ts';
import type { RunContext } from '../runtime/run-context.ts';
import { imagesOf, requireBuild, requireImage } from './find-build.ts';
import type { Prepared } from './prepare.ts';

type Pins = Map<string, Pick<Image, 'id' | 'name'>>;

/** The build that a run boots. Throws `range-not-built` or `range-unproven`. A bundle needs none. */
export async function buildToBoot(
  prepared: Prepared,
  imageStore: ImageStore | undefined,
): Promise<Manifest | undefined> {
  return prepared.isBundle ? undefined : requireBuild({ ...prepared, imageStore });
}

/** The images that a build or a bundle has fixed, by guest. */
export async function pinnedDigests(
  prepared: Prepared,
  imageStore: ImageStore | undefined,
): Promise<Pins> {
  return pinsOf(prepared, await buildToBoot(prepared, imageStore));
}

function pinsOf(prepared: Prepared, manifest: Manifest | undefined): Pins {
  if (prepared.isBundle) {
    return new Map(
      prepared.plan.guests.map(({ name, image }) => [name, { id: String(image.digest) }]),
    );
  }
  const pins: Pins = new Map();
  for (const [guest, id] of manifest ? imagesOf(manifest) : []) {
    const base = manifest?.guests[guest]?.base;
    if (base || !prepared.aliased.has(guest)) pins.set(guest, { id, name: base?.name });
  }
  return pins;
}

/** The plan with the digest of each image that exists. It fetches and builds nothing. */
export async function planWithDigests(
  prepared: Prepared,
  imageStore: ImageStore | undefined,
): Promise<Plan> {
  const pinned = await pinnedDigests(prepared, imageStore);
  const images = new Map<string, Pick<Image, 'id' | 'name'> | undefined>();
  for (const guest of prepared.plan.guests) {
    images.set(guest.name, pinned.get(guest.name) ?? (await imageStore?.findForGuest(guest)));
  }
  return withDigests(prepared.plan, images);
}

/** The image that each guest boots, fetched or built from the catalog where none is pinned. */
export async function imagesForRun(
  imageStore: ImageStore,
  run: RunContext,
  { prepared, uplinkNetwork }: { prepared: Prepared; uplinkNetwork?: string },
  manifest: Manifest | undefined,
): Promise<Map<string, Image>> {
  const pinned = pinsOf(prepared, manifest);
  const images = await imageStore.ensureForGuests(
    run,
    prepared.plan.guests.filter(({ name }) => !pinned.has(name)),
    dockerfileBuilds(prepared, uplinkNetwork),
  );
  for (const [guest, { id, name }] of pinned)
    images.set(guest, { ...(await requireImage(imageStore, guest, id)), name });
  return images;
}

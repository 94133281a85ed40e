import { StudioError } from '../base/errors.ts';
import type { Manifest } from '../format/build/manifest.ts';
import type { Plan } from '../model/plan/types.ts';
import type { Engine } from '../runtime/docker/engine/connect.ts';
import { dockerfileBuilds } from '../runtime/docker/images/dockerfile-build.ts';
import {
  ensureGuestImages,
  findGuestImage,
  findImage,
  type Image,
  withDigests,
} from '../runtime/docker/images/resolve.ts';
import type { RunContext } from '../runtime/run-context.ts';
import { imagesOf, requireBuild } from './find-build.ts';
import type { Prepared } from './prepare.ts';

type Pins = Map<string, Pick<Image, 'id' | 'name'>>;

/** The build that a run boots. Throws `range-not-built` or `range-unproven`. A bundle needs none. */
export async function buildToBoot(
  prepared: Prepared,
  engine: Engine | undefined,
): Promise<Manifest | undefined> {
  return prepared.isBundle ? undefined : requireBuild({ ...prepared, engine });
}

/** The images that a build or a bundle has fixed, by guest. */
export async function pinnedDigests(prepared: Prepared, engine: Engine | undefined): Promise<Pins> {
  return pinsOf(prepared, await buildToBoot(prepared, engine));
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
  engine: Engine | undefined,
): Promise<Plan> {
  const pinned = await pinnedDigests(prepared, engine);
  const images = new Map<string, Pick<Image, 'id' | 'name'> | undefined>();
  for (const guest of prepared.plan.guests) {
    images.set(
      guest.name,
      pinned.get(guest.name) ?? (engine && (await findGuestImage(engine, guest))),
    );
  }
  return withDigests(prepared.plan, images);
}

/** The image that each guest boots, fetched or built from the catalog where none is pinned. */
export async function imagesForRun(
  place: RunContext,
  prepared: Prepared,
  manifest: Manifest | undefined,
  uplinkNetwork: string | undefined,
): Promise<Map<string, Image>> {
  const pinned = pinsOf(prepared, manifest);
  const images = await ensureGuestImages(
    place,
    prepared.plan.guests.filter(({ name }) => !pinned.has(name)),
    dockerfileBuilds(prepared, uplinkNetwork),
  );
  for (const [guest, { id: digest, name }] of pinned) {
    const image = await findImage(place.engine, digest);
    if (!image) {
      const message = `The engine does not have ${digest}, the image pinned for "${guest}".`;
      throw new StudioError(
        'image-not-in-cache',
        message,
        'Build the range and render it again on this engine.',
      );
    }
    images.set(guest, { ...image, name });
  }
  return images;
}

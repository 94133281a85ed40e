import { requireBuild } from '../build/find-build.ts';
import { StudioError } from '../errors.ts';
import type { Plan } from '../plan/types.ts';
import type { Engine } from '../runtime/engine/connect.ts';
import {
  ensureGuestImages,
  findImage,
  type Image,
  withDigests,
} from '../runtime/images/resolve.ts';
import type { Workplace } from '../runtime/workplace.ts';
import type { Prepared } from './prepare.ts';

/** The images that a build or a bundle has fixed, by guest. Throws `range-not-built`. */
export async function pinnedDigests(
  prepared: Prepared,
  engine: Engine | undefined,
): Promise<Map<string, Pick<Image, 'id' | 'name'>>> {
  if (prepared.isBundle) {
    return new Map(
      prepared.plan.guests.map(({ name, image }) => [name, { id: String(image.digest) }]),
    );
  }
  const built = Object.entries((await requireBuild({ ...prepared, engine }))?.guests ?? {});
  return new Map(built.map(([guest, { image, base }]) => [guest, { id: image, name: base.name }]));
}

/** The plan with the digest of each image that exists. It fetches and builds nothing. */
export async function planWithDigests(
  prepared: Prepared,
  engine: Engine | undefined,
): Promise<Plan> {
  const pinned = await pinnedDigests(prepared, engine);
  const found = new Map<string, Image | undefined>();
  const images = new Map<string, Pick<Image, 'id' | 'name'> | undefined>();
  for (const { name, image } of prepared.plan.guests) {
    if (!pinned.has(name) && !found.has(image.name)) {
      found.set(image.name, engine && (await findImage(engine, image.name)));
    }
    images.set(name, pinned.get(name) ?? found.get(image.name));
  }
  return withDigests(prepared.plan, images);
}

/** The image that each guest boots, fetched or built from the catalog where none is pinned. */
export async function imagesForRun(
  place: Workplace,
  prepared: Prepared,
): Promise<Map<string, Image>> {
  const pinned = await pinnedDigests(prepared, place.engine);
  const images = await ensureGuestImages(
    place,
    prepared.plan.guests.filter(({ name }) => !pinned.has(name)),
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

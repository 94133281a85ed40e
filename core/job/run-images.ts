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

/** The digests that a build or a bundle has fixed, by guest. Throws `range-not-built`. */
export async function pinnedDigests(
  prepared: Prepared,
  engine: Engine | undefined,
): Promise<Map<string, string>> {
  if (prepared.isBundle)
    return new Map(prepared.plan.guests.map(({ name, image }) => [name, String(image.digest)]));
  const manifest = await requireBuild({ ...prepared, engine });
  return new Map(Object.entries(manifest?.guests ?? {}).map(([name, { image }]) => [name, image]));
}

/** The plan with the digest of each image that exists. It fetches and builds nothing. */
export async function planWithDigests(
  prepared: Prepared,
  engine: Engine | undefined,
): Promise<Plan> {
  const pinned = await pinnedDigests(prepared, engine);
  const found = new Map<string, Image | undefined>();
  const images = new Map<string, Pick<Image, 'id'> | undefined>();
  for (const { name, image } of prepared.plan.guests) {
    const id = pinned.get(name);
    if (!id && !found.has(image.name))
      found.set(image.name, engine && (await findImage(engine, image.name)));
    images.set(name, id ? { id } : found.get(image.name));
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
  for (const [guest, digest] of pinned) {
    const image = await findImage(place.engine, digest);
    if (!image) {
      const message = `The engine does not have ${digest}, the image pinned for "${guest}".`;
      throw new StudioError(
        'image-not-in-cache',
        message,
        'Build the range and render it again on this engine.',
      );
    }
    images.set(guest, image);
  }
  return images;
}

import { resolve } from 'node:path';
import { listFolder } from '../base/files.ts';
import { machineName } from '../base/machine-name.ts';
import { sha256 } from '../base/sha256.ts';
import type { Manifest } from '../format/build/manifest.ts';
import { CATALOG_REPOSITORY } from '../runtime/images/catalog.ts';
import type { ImageStore, OwnImage } from '../runtime/images/image-store.ts';
import { bundledImages } from './bundled-images.ts';
import { buildCache, readManifests } from './manifest.ts';

const REPOSITORY = `${CATALOG_REPOSITORY}/pulled`;

/** Several build caches may share an engine; each removes only its own tags. */
function tagPrefix(range: string): string {
  const owner = sha256(`${machineName()}:${resolve(buildCache())}:${range}`);
  return `${REPOSITORY}:${range.slice(0, 60)}-${owner.slice(0, 12)}-`;
}

/** The only name that a pulled image gets, so that it can never stand in for one of the user's. */
export function pulledTag(range: string, configDigest: string): string {
  return `${tagPrefix(range)}${configDigest.slice(-48)}`;
}

/** The images that a build boots, and those that it was made from. */
export function allImagesOf({
  base_images,
  guests,
}: Pick<Manifest, 'base_images' | 'guests'>): string[] {
  const captured = Object.values(guests).flatMap(({ base, image }) => [base.digest, image]);
  return [...new Set([...Object.values(base_images), ...captured])];
}

/** Reclaimable once no manifest or bundle names it. */
export interface BuildImage extends OwnImage {
  range: string;
}

export const UNUSED = 'In no current or previous build.';

/** The images that were pulled into this build cache. */
export async function listPulledImages(
  imageStore: ImageStore,
  onlyRange?: string,
): Promise<BuildImage[]> {
  const pattern = `${onlyRange ? tagPrefix(onlyRange) : `${REPOSITORY}:`}*`;
  const images = await imageStore.list({ name: pattern });
  const known = onlyRange ? [onlyRange] : await listFolder(buildCache());
  const bundled = await bundledImages();
  const pulled: BuildImage[] = [];
  for (const { id, tags } of images) {
    for (const tag of tags) {
      // The tag names the range too, unless that was cut short, in case its folder was deleted.
      const names = [...known, /:(.+)-\w+-\w+$/.exec(tag)?.[1] ?? ''];
      const range = names.find((name) => tag.startsWith(tagPrefix(name)));
      if (range === undefined) continue;
      const isUsed =
        bundled.has(id) || (await readManifests(range)).flatMap(allImagesOf).includes(id);
      pulled.push({
        name: `${range} (pulled)`,
        kind: 'pulled',
        digest: id,
        bytes: await imageStore.ownBytes(id),
        reclaimable: !isUsed,
        description: isUsed ? 'Pulled with a build.' : UNUSED,
        range,
        tag,
      });
    }
  }
  return pulled;
}

/** Drops a range's pulled images that no manifest names, and gives them. The caller holds its lock. */
export async function collectPulled(imageStore: ImageStore, range: string): Promise<BuildImage[]> {
  return reclaim(imageStore, await listPulledImages(imageStore, range));
}

/** Removes those that are reclaimable, in order, and gives those that went. */
export async function reclaim<T extends OwnImage>(
  imageStore: ImageStore,
  images: T[],
): Promise<T[]> {
  const removed: T[] = [];
  for (const image of images)
    if (image.reclaimable && (await imageStore.remove(image.tag))) removed.push(image);
  return removed;
}

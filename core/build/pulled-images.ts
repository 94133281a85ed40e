import { createHash } from 'node:crypto';
import { hostname } from 'node:os';
import { resolve } from 'node:path';
import { type Engine, statusOf } from '../runtime/engine/connect.ts';
import { CATALOG_REPOSITORY } from '../runtime/images/catalog.ts';
import { buildCache, type Manifest, readManifests } from './manifest.ts';

const REPOSITORY = `${CATALOG_REPOSITORY}/pulled`;

/** Several build caches may share an engine; each removes only its own tags. */
function tagPrefix(range: string): string {
  const owner = createHash('sha256').update(`${hostname()}:${resolve(buildCache())}:${range}`);
  return `${REPOSITORY}:${range.slice(0, 60)}-${owner.digest('hex').slice(0, 12)}-`;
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

/** Drops the pulled images of a range that no manifest names. The caller holds the range's lock. */
export async function collectPulled({ docker }: Engine, range: string): Promise<void> {
  const prefix = tagPrefix(range);
  const pulled = await docker.listImages({ filters: { reference: [`${prefix}*`] } });
  const needed = new Set((await readManifests(range)).flatMap(allImagesOf));
  for (const { Id, RepoTags } of pulled) {
    const tags = needed.has(Id) ? [] : (RepoTags ?? []).filter((tag) => tag.startsWith(prefix));
    for (const tag of tags) {
      await docker
        .getImage(tag)
        .remove()
        .catch((error: unknown) => {
          // A running range still needs it, or it has just gone.
          if (statusOf(error) !== 409 && statusOf(error) !== 404) throw error;
        });
    }
  }
}

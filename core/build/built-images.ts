import { resolve } from 'node:path';
import { machineName } from '../base/machine-name.ts';
import { sha256 } from '../base/sha256.ts';
import { CATALOG_REPOSITORY } from '../runtime/images/catalog.ts';
import type { ImageStore } from '../runtime/images/image-store.ts';
import { bundledImages } from './bundled-images.ts';
import { buildCache, type Provenance, readManifests } from './manifest.ts';
import type { BuildImage } from './pulled-images.ts';
import { collectPulled, reclaim, UNUSED } from './pulled-images.ts';

const LABEL = {
  /** Several build caches may share an engine; each removes only its own images. */
  cache: 'range-studio.built.cache',
  range: 'range-studio.built.range',
  guest: 'range-studio.built.guest',
  provenance: 'range-studio.built.provenance',
} as const;
const REPOSITORY = `${CATALOG_REPOSITORY}/built`;

function cacheId(): string {
  return sha256(`${machineName()}:${resolve(buildCache())}`).slice(0, 8);
}

/** The tag of a captured guest, and the labels that carry its provenance wherever it goes. */
export function captureNames(
  range: string,
  guest: string,
  provenance: Provenance,
): { tag: string; labels: Record<string, string> } {
  return {
    tag: `${REPOSITORY}:${`${range}.${guest}`.slice(0, 100)}-${cacheId()}-${provenance.key.slice(0, 16)}`,
    labels: {
      [LABEL.cache]: cacheId(),
      [LABEL.range]: range,
      [LABEL.guest]: guest,
      [LABEL.provenance]: JSON.stringify(provenance),
    },
  };
}

export async function listBuiltImages(
  imageStore: ImageStore,
  onlyRange?: string,
): Promise<BuildImage[]> {
  const labels = { [LABEL.cache]: cacheId(), ...(onlyRange && { [LABEL.range]: onlyRange }) };
  const images = await imageStore.list({ labels });
  // A user's own image made from one of ours inherits the labels, and is not ours to remove.
  const ours = images.filter(({ tags }) => tags.every((tag) => tag.startsWith(`${REPOSITORY}:`)));
  const bundled = await bundledImages();
  return Promise.all(
    ours.map(async ({ id, labels }) => {
      const range = labels[LABEL.range] ?? '';
      const isUsed =
        bundled.has(id) ||
        (await readManifests(range)).some(({ guests }) =>
          Object.values(guests).some(({ image }) => image === id),
        );
      return {
        name: `${range}/${labels[LABEL.guest] ?? ''}`,
        kind: 'built',
        digest: id,
        bytes: await imageStore.ownBytes(id),
        reclaimable: !isUsed,
        description: isUsed ? 'Captured by a build.' : UNUSED,
        range,
        tag: id,
      };
    }),
  );
}

/** Removes a range's images that no manifest names. The caller holds the range's lock. */
export async function collectGarbage(imageStore: ImageStore, range: string): Promise<BuildImage[]> {
  const pulled = await collectPulled(imageStore, range);
  return [...pulled, ...(await reclaim(imageStore, await listBuiltImages(imageStore, range)))];
}

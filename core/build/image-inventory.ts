import type { Engine } from '../runtime/docker/engine/connect.ts';
import { listDisks } from '../runtime/docker/images/disks/inventory.ts';
import { findImage } from '../runtime/docker/images/resolve.ts';
import { CATALOG_REPOSITORY, catalogImage, catalogNames } from '../runtime/images/catalog.ts';
import { collectGarbage, listBuiltImages, removeImage } from './built-images.ts';
import { bundledImages } from './bundled-images.ts';
import { listDockerfileImages } from './dockerfile-images.ts';
import { collectPulled, listPulledImages } from './pulled-images.ts';
import { lockRange } from './range-lock.ts';

export interface ListedImage {
  /** A catalog or imported name, or `range/guest` for a captured guest. */
  name: string;
  kind: 'catalog' | 'bootable' | 'imported' | 'dockerfile' | 'built' | 'pulled';
  /** Null for a catalog image that has not been made yet. */
  digest: string | null;
  /** What it adds to the image under it. */
  bytes: number;
  /** Nothing boots from it any more, so `images prune` would remove it. */
  reclaimable: boolean;
  description: string;
}

async function topLayerBytes({ docker }: Engine, reference: string): Promise<number> {
  return (await docker.getImage(reference).history())[0]?.Size ?? 0;
}

async function catalogEntries(
  engine: Engine,
  name: string,
): Promise<(ListedImage & { tag: string })[]> {
  const { tag: current = '', description = '' } = (await catalogImage(name)) ?? {};
  const present = await engine.docker.listImages({
    filters: { reference: [`${CATALOG_REPOSITORY}/${name}`] },
  });
  const outdated = present
    .flatMap(({ RepoTags }) => RepoTags ?? [])
    .filter((tag) => tag.startsWith(`${CATALOG_REPOSITORY}/${name}:`) && tag !== current);
  return Promise.all(
    [current, ...outdated].map(async (tag) => {
      const digest = (await findImage(engine, tag))?.id ?? null;
      const reclaimable = tag !== current;
      const bytes = digest ? await topLayerBytes(engine, digest) : 0;
      return {
        name,
        kind: 'catalog',
        digest,
        bytes,
        reclaimable,
        tag,
        description: reclaimable ? 'From an earlier definition.' : description,
      };
    }),
  );
}

async function listCatalog(engine: Engine): Promise<(ListedImage & { tag: string })[]> {
  return (
    await Promise.all((await catalogNames()).map((name) => catalogEntries(engine, name)))
  ).flat();
}

/** The images that belong to no build, each after those that it may stand on. */
async function listTagged(engine: Engine): Promise<(ListedImage & { tag: string })[]> {
  const bundled = await bundledImages();
  const images = [
    ...(await listCatalog(engine)),
    ...(await listDisks(engine)),
    ...(await listDockerfileImages(engine)),
  ];
  return images.map((image) =>
    image.reclaimable && bundled.has(image.digest)
      ? { ...image, reclaimable: false, description: 'Pinned by a bundle.' }
      : image,
  );
}

async function listPulled(engine: Engine): Promise<ListedImage[]> {
  return (await listPulledImages(engine)).map(({ id, range, bytes, referenced }) => ({
    name: `${range} (pulled)`,
    kind: 'pulled',
    digest: id,
    bytes,
    reclaimable: !referenced,
    description: referenced ? 'Pulled with a build.' : 'In no current or previous build.',
  }));
}

export async function listImages(engine: Engine): Promise<ListedImage[]> {
  const built = (await listBuiltImages(engine)).map(
    ({ id, range, guest, bytes, referenced }): ListedImage => {
      const description = referenced ? 'Captured by a build.' : 'In no current or previous build.';
      return {
        name: `${range}/${guest}`,
        kind: 'built',
        digest: id,
        bytes,
        reclaimable: !referenced,
        description,
      };
    },
  );
  return [
    ...(await listTagged(engine)).map(({ tag: _, ...image }) => image),
    ...built,
    ...(await listPulled(engine)),
  ];
}

/** Removes what is reclaimable, except what a running range or a build in progress needs. */
export async function pruneImages(engine: Engine): Promise<ListedImage[]> {
  const before = await listImages(engine);
  const removed = new Set<string | null>();
  for (const range of new Set((await listPulledImages(engine)).map((image) => image.range))) {
    const unlock = await lockRange(range);
    if (unlock)
      for (const { id } of await collectPulled(engine, range).finally(unlock)) removed.add(id);
  }
  for (const range of new Set((await listBuiltImages(engine)).map((image) => image.range))) {
    const unlock = await lockRange(range);
    if (unlock)
      for (const { id } of await collectGarbage(engine, range).finally(unlock)) removed.add(id);
  }
  for (const { reclaimable, tag, digest } of (await listTagged(engine)).reverse()) {
    if (reclaimable && (await removeImage(engine, tag))) removed.add(digest);
  }
  // A pulled base may also be a catalog image, which stays.
  return before.filter(({ digest, reclaimable }) => reclaimable && removed.has(digest));
}

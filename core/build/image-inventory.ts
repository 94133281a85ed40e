import { homeId } from '../runtime/docker/engine/labels.ts';
import type { DockerImageStore } from '../runtime/docker/images/docker-image-store.ts';
import { BUILT_FOR } from '../runtime/docker/images/dockerfile-build.ts';
import { CATALOG_REPOSITORY, catalogImage, catalogNames } from '../runtime/images/catalog.ts';
import { DOCKERFILE_REPOSITORY } from '../runtime/images/dockerfile.ts';
import { collectGarbage, listBuiltImages } from './built-images.ts';
import { bundledImages } from './bundled-images.ts';
import { readManifests } from './manifest.ts';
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

/** With the name to remove it by. */
type TaggedImage = ListedImage & { tag: string };

async function catalogEntries(imageStore: DockerImageStore, name: string): Promise<TaggedImage[]> {
  const { tag: current = '', description = '' } = (await catalogImage(name)) ?? {};
  const present = await imageStore.list({ name: `${CATALOG_REPOSITORY}/${name}` });
  const outdated = present
    .flatMap(({ tags }) => tags)
    .filter((tag) => tag.startsWith(`${CATALOG_REPOSITORY}/${name}:`) && tag !== current);
  return Promise.all(
    [current, ...outdated].map(async (tag) => {
      const digest = (await imageStore.find(tag))?.id ?? null;
      const reclaimable = tag !== current;
      const bytes = digest ? await imageStore.ownBytes(digest) : 0;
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

async function listCatalog(imageStore: DockerImageStore): Promise<TaggedImage[]> {
  return (
    await Promise.all((await catalogNames()).map((name) => catalogEntries(imageStore, name)))
  ).flat();
}

/** What ranges' Dockerfiles made. One that no build names is a cache: a run makes it again. */
async function listDockerfileImages(imageStore: DockerImageStore): Promise<TaggedImage[]> {
  const images = await imageStore.list({
    name: DOCKERFILE_REPOSITORY,
    labels: { [BUILT_FOR]: homeId() },
  });
  const tagged = images.flatMap(({ id, bytes, tags }) =>
    tags
      .filter((tag) => tag.startsWith(`${DOCKERFILE_REPOSITORY}:`))
      .map((tag) => ({ tag, digest: id, bytes })),
  );
  return Promise.all(
    tagged.map(async (image) => {
      const range = image.tag.slice(DOCKERFILE_REPOSITORY.length + 1).replace(/-\w+$/, '');
      const manifests = await readManifests(range);
      const isNamed = manifests.some(({ base_images }) =>
        Object.values(base_images).includes(image.digest),
      );
      return {
        ...image,
        name: `${range} (Dockerfile)`,
        kind: 'dockerfile',
        reclaimable: !isNamed,
        description: isNamed
          ? 'Made by a build, with its base.'
          : 'In no build. A run makes it again if need be.',
      };
    }),
  );
}

/** The images that belong to no build, each after those that it may stand on. */
async function listTagged(imageStore: DockerImageStore): Promise<TaggedImage[]> {
  const bundled = await bundledImages();
  const images = [
    ...(await listCatalog(imageStore)),
    ...(await imageStore.listDisks()),
    ...(await listDockerfileImages(imageStore)),
  ];
  return images.map((image) =>
    image.reclaimable && bundled.has(image.digest)
      ? { ...image, reclaimable: false, description: 'Pinned by a bundle.' }
      : image,
  );
}

async function listPulled(imageStore: DockerImageStore): Promise<ListedImage[]> {
  return (await listPulledImages(imageStore)).map(({ id, range, bytes, referenced }) => ({
    name: `${range} (pulled)`,
    kind: 'pulled',
    digest: id,
    bytes,
    reclaimable: !referenced,
    description: referenced ? 'Pulled with a build.' : 'In no current or previous build.',
  }));
}

export async function listImages(imageStore: DockerImageStore): Promise<ListedImage[]> {
  const built = (await listBuiltImages(imageStore)).map(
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
    ...(await listTagged(imageStore)).map(({ tag: _, ...image }) => image),
    ...built,
    ...(await listPulled(imageStore)),
  ];
}

/** Removes what is reclaimable, except what a running range or a build in progress needs. */
export async function pruneImages(imageStore: DockerImageStore): Promise<ListedImage[]> {
  const before = await listImages(imageStore);
  const removed = new Set<string | null>();
  for (const range of new Set((await listPulledImages(imageStore)).map((image) => image.range))) {
    const unlock = await lockRange(range);
    if (unlock)
      for (const { id } of await collectPulled(imageStore, range).finally(unlock)) removed.add(id);
  }
  for (const range of new Set((await listBuiltImages(imageStore)).map((image) => image.range))) {
    const unlock = await lockRange(range);
    if (unlock)
      for (const { id } of await collectGarbage(imageStore, range).finally(unlock)) removed.add(id);
  }
  for (const { reclaimable, tag, digest } of (await listTagged(imageStore)).reverse()) {
    if (reclaimable && (await imageStore.remove(tag))) removed.add(digest);
  }
  // A pulled base may also be a catalog image, which stays.
  return before.filter(({ digest, reclaimable }) => reclaimable && removed.has(digest));
}

import { homeId } from '../runtime/docker/engine/labels.ts';
import { listDisks } from '../runtime/docker/images/disks/inventory.ts';
import { BUILT_FOR } from '../runtime/docker/images/dockerfile-build.ts';
import { CATALOG_REPOSITORY, catalogImage, catalogNames } from '../runtime/images/catalog.ts';
import { DOCKERFILE_REPOSITORY } from '../runtime/images/dockerfile.ts';
import type { ImageStore, ListedImage, OwnImage } from '../runtime/images/image-store.ts';
import { OWNER_PROGRAM, ownerProgramTag } from '../runtime/images/owner-program.ts';
import { collectGarbage, listBuiltImages } from './built-images.ts';
import { bundledImages } from './bundled-images.ts';
import { readManifests } from './manifest.ts';
import type { BuildImage } from './pulled-images.ts';
import { listPulledImages, reclaim } from './pulled-images.ts';
import { lockRange } from './range-lock.ts';

async function catalogEntries(imageStore: ImageStore, name: string): Promise<OwnImage[]> {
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

/** A version of our own program for each that has run here. Ours stays, or a run could lose it as it starts. */
async function listOwnerPrograms(imageStore: ImageStore): Promise<OwnImage[]> {
  const images = await imageStore.list({ name: OWNER_PROGRAM.repository });
  const current = images.length > 0 && (await ownerProgramTag().catch(() => undefined));
  return Promise.all(
    images.map(async ({ id, tags: [tag = id] }) => ({
      name: 'owner-program',
      kind: 'catalog',
      digest: id,
      bytes: await imageStore.ownBytes(id),
      reclaimable: tag !== current,
      tag,
      description: 'Range Studio itself, for runs started from another machine.',
    })),
  );
}

/** What ranges' Dockerfiles made. One that no build names is a cache: a run makes it again. */
async function listDockerfileImages(imageStore: ImageStore): Promise<OwnImage[]> {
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
async function listTagged(imageStore: ImageStore): Promise<OwnImage[]> {
  const bundled = await bundledImages();
  const catalog = (await catalogNames()).map((name) => catalogEntries(imageStore, name));
  const images = [
    ...(await Promise.all(catalog)).flat(),
    ...(await listOwnerPrograms(imageStore)),
    ...(await listDisks(imageStore)),
    ...(await listDockerfileImages(imageStore)),
  ];
  return images.map((image) =>
    image.reclaimable && bundled.has(image.digest)
      ? { ...image, reclaimable: false, description: 'Pinned by a bundle.' }
      : image,
  );
}

async function listOfBuilds(imageStore: ImageStore): Promise<BuildImage[]> {
  return [...(await listBuiltImages(imageStore)), ...(await listPulledImages(imageStore))];
}

export async function listImages(imageStore: ImageStore): Promise<ListedImage[]> {
  return [
    ...(await listTagged(imageStore)).map(({ tag: _, ...image }) => image),
    ...(await listOfBuilds(imageStore)).map(({ tag: _, range: __, ...image }) => image),
  ];
}

/** Removes what is reclaimable, except what a running range or a build in progress needs. */
export async function pruneImages(imageStore: ImageStore): Promise<ListedImage[]> {
  const before = await listImages(imageStore);
  const removed: OwnImage[] = [];
  for (const range of new Set((await listOfBuilds(imageStore)).map((image) => image.range))) {
    const unlock = await lockRange(range);
    if (unlock) removed.push(...(await collectGarbage(imageStore, range).finally(unlock)));
  }
  removed.push(...(await reclaim(imageStore, (await listTagged(imageStore)).reverse())));
  const gone = new Set(removed.map(({ digest }) => digest));
  // A pulled base may also be a catalog image, which stays.
  return before.filter(({ digest, reclaimable }) => reclaimable && gone.has(digest));
}

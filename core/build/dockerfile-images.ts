import type { Engine } from '../runtime/docker/engine/connect.ts';
import { homeId } from '../runtime/docker/engine/labels.ts';
import { BUILT_FOR } from '../runtime/docker/images/dockerfile-build.ts';
import { DOCKERFILE_REPOSITORY } from '../runtime/images/dockerfile.ts';
import type { ListedImage } from './image-inventory.ts';
import { readManifests } from './manifest.ts';

/** What ranges' Dockerfiles made. One that no build names is a cache: a run makes it again. */
export async function listDockerfileImages({
  docker,
}: Engine): Promise<(ListedImage & { tag: string })[]> {
  const images = await docker.listImages({
    filters: { reference: [DOCKERFILE_REPOSITORY], label: [`${BUILT_FOR}=${homeId()}`] },
  });
  const tagged = images.flatMap(({ Id, Size, RepoTags }) =>
    (RepoTags ?? [])
      .filter((tag) => tag.startsWith(`${DOCKERFILE_REPOSITORY}:`))
      .map((tag) => ({ tag, digest: Id, bytes: Size })),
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

/**
 * The engine leaves volumes out of a commit. So what they hold is written into the image, at the
 * same paths, and the engine fills each new volume from there.
 */

import { posix } from 'node:path';
import type Docker from 'dockerode';
import { packTrees } from '../../../base/file-tree.ts';
import { GATE_FOLDER } from '../../channel/gate-tools.ts';
import type { Image, ImageConfig } from '../../images/image.ts';
import type { RunEngine } from '../engine/labels.ts';
import { createHelper } from '../helpers/helper-container.ts';
import { commit } from '../images/commit.ts';
import { volumeMount } from './volume-mount.ts';

/** A count, and then a path on each line. */
const HELD_VOLUMES = 'range-studio.built.volumes';

/** The volumes whose content a built image holds. Undefined for an image that no build captured. */
export function heldByImage(image: Image | undefined): string[] | undefined {
  const label = image?.config.Labels?.[HELD_VOLUMES];
  return label ? label.split('\n').slice(1) : undefined;
}

/** A volume at a link, such as /var/run, is mounted where the link leads. */
async function realPath(container: Docker.Container, path: string): Promise<string> {
  const { headers } = await container.infoArchive({ path });
  const stat = Buffer.from(headers['x-docker-container-path-stat'], 'base64');
  return JSON.parse(stat.toString()).linkTarget || path;
}

async function copyVolume(
  from: Docker.Container,
  into: Docker.Container,
  target: string,
): Promise<void> {
  const path = await realPath(from, target);
  const parent = { path: posix.dirname(path) };
  // A file takes the folder's place first, or what the build deleted would come back.
  await into.putArchive(packTrees([{ header: { name: path.slice(1) }, text: '' }]), { path: '/' });
  await into.putArchive(await from.getArchive({ path }), parent);
}

/** Saves a stopped guest with its volumes, but for the `unchanged` ones. Returns the digest. */
export async function captureContainer(
  engine: RunEngine,
  container: Docker.Container,
  { tag, config, unchanged }: { tag: string; config: ImageConfig; unchanged: string[] },
): Promise<string> {
  const { Mounts } = await container.inspect();
  const mounted = Mounts.filter(({ Type }) => Type === 'volume');
  const volumes = mounted
    .map(({ Destination }) => Destination)
    .filter((target) => ![GATE_FOLDER, ...unchanged].includes(target))
    .sort();
  const labelled = {
    ...config,
    Labels: { ...config.Labels, [HELD_VOLUMES]: [volumes.length, ...volumes].join('\n') },
  };
  if (volumes.length === 0) return commit(container, tag, labelled);
  const withoutVolumes = await commit(container, undefined, { ...config, Labels: {} });
  // Folders in memory stand in for the image's volumes, and a container that never starts has none.
  const Tmpfs = Object.fromEntries(Object.keys(config.Volumes ?? {}).map((path) => [path, '']));
  let holder: Docker.Container | undefined;
  let reader: Docker.Container | undefined;
  try {
    const spec = { role: 'volumes', image: withoutVolumes, argv: ['/bin/true'], host: { Tmpfs } };
    holder = await createHelper(engine, spec);
    // Read through the guest, a shared volume would show the files that are laid over it.
    if (Mounts.some(({ Type }) => Type === 'bind')) {
      const bare = mounted.map(({ Name, Destination }) =>
        volumeMount(Name as string, Destination, false),
      );
      reader = await createHelper(engine, { ...spec, host: { Mounts: bare } });
    }
    for (const target of volumes) await copyVolume(reader ?? container, holder, target);
    return await commit(holder, tag, labelled);
  } finally {
    await reader?.remove();
    await holder?.remove({ v: true });
    // Refused once the image above stands on it, and it then goes with that one.
    await engine.docker
      .getImage(withoutVolumes)
      .remove()
      .catch(() => {});
  }
}

/** The volumes of one run: the named ones, and a copy of each folder that guests mount. */

import type Docker from 'dockerode';
import { type FileTree, type Packed, packTrees } from '../../../base/file-tree.ts';
import { allFinished } from '../../../base/waiting.ts';
import type { Mount } from '../../../model/definition/container-schema.ts';
import type { GuestContainers } from '../../guest-containers.ts';
import type { Image } from '../../images/image.ts';
import type { Reporter } from '../../run-context.ts';
import type { RunEngine } from '../engine/labels.ts';
import { createHelper } from '../helpers/helper-container.ts';
import { heldByImage } from './capture.ts';
import { isFileMount, isOverShared, packedFile } from './mounted-files.ts';
import { volumeMount } from './volume-mount.ts';

interface Volume {
  name: string;
  folder: FileTree | undefined;
  /** The mount whose built image holds what a build left in it. */
  filledBy?: Mount;
}

/** The engine writes into a volume only through a container, which need never start. */
async function fill(
  engine: RunEngine,
  reporter: Reporter,
  toolsImage: string,
  parts: Packed[],
): Promise<void> {
  if (parts.length === 0) return;
  const names = new Set(parts.map(({ header }) => header.name.split('/')[0] as string));
  const holder = await createHelper(engine, {
    role: 'volumes',
    image: toolsImage,
    argv: ['/bin/true'],
    capabilities: [],
    host: { Mounts: [...names].map((name) => volumeMount(name, `/${name}`, false)) },
  });
  await holder.putArchive(packTrees(parts), { path: '/', abortSignal: reporter.signal });
  await holder.remove();
}

/**
 * A file written into a shared folder would reach every guest that has the folder. So it is kept in
 * a volume that no guest mounts whole, and the engine lays it over the folder for its own guest.
 */
async function layFiles(
  engine: RunEngine,
  reporter: Reporter,
  { containers, toolsImage }: { containers: GuestContainers; toolsImage: string },
): Promise<Map<string, Docker.MountSettings[]>> {
  const laid = new Map<string, Docker.MountSettings[]>();
  const files = [...containers].flatMap(([guest, container]) =>
    (container.settings.mounts ?? [])
      .filter((mount) => isFileMount(mount, container) && isOverShared(mount, container))
      .map((mount) => ({ guest, container, mount })),
  );
  if (files.length === 0) return laid;
  const Name = `${engine.runId}-files`;
  const { docker } = engine;
  await docker.createVolume({ Name, Labels: engine.labels });
  const { Mountpoint } = await docker.getVolume(Name).inspect();
  const parts = files.map(({ guest, container, mount }, index) => {
    const bind = { Type: 'bind' as const, Source: `${Mountpoint}/${index}`, Target: mount.target };
    laid.set(guest, [...(laid.get(guest) ?? []), bind]);
    return packedFile(mount, container, `${Name}/${index}`);
  });
  await fill(engine, reporter, toolsImage, parts);
  return laid;
}

/** Returns what each guest mounts, by guest. Teardown removes the volumes by their labels. */
export async function createVolumes(
  engine: RunEngine,
  reporter: Reporter,
  run: { containers: GuestContainers; images: Map<string, Image>; toolsImage: string },
): Promise<Map<string, Docker.MountSettings[]>> {
  const volumes = new Map<unknown, Volume>();
  const uses = [...run.containers].map(([guest, container]) => {
    const held = heldByImage(run.images.get(guest));
    const mounts = (container.settings.mounts ?? []).filter((one) => !isFileMount(one, container));
    const mounted = mounts.map((mount) => {
      const folder = mount.source === undefined ? undefined : container.sources.get(mount.source);
      const key = folder ?? mount.volume ?? mount;
      const name = `${engine.runId}-volume-${volumes.size}`;
      const volume = volumes.get(key) ?? { name, folder };
      volumes.set(key, volume);
      if (held?.includes(mount.target)) volume.filledBy ??= mount;
      return { mount, volume };
    });
    return { guest, mounted };
  });
  const { docker } = engine;
  await allFinished(
    [...volumes.values()].map(({ name }) =>
      docker.createVolume({ Name: name, Labels: engine.labels }),
    ),
  );
  const folders = [...volumes.values()].flatMap(({ name, folder, filledBy }) =>
    folder && !filledBy ? { header: { name }, tree: folder } : [],
  );
  await fill(engine, reporter, run.toolsImage, folders);
  const laid = await layFiles(engine, reporter, run);
  return new Map(
    uses.map(({ guest, mounted }) => [
      guest,
      mounted
        .map(({ mount, volume: { name, folder, filledBy } }) =>
          volumeMount(
            name,
            mount.target,
            filledBy ? filledBy === mount : !folder && !mount.no_copy,
          ),
        )
        .concat(laid.get(guest) ?? []),
    ]),
  );
}

/** The volumes of one run: the named ones, and a copy of each folder that guests mount. */
import type Docker from 'dockerode';
import type { Mount } from '../../definition/container-schema.ts';
import { type FileTree, isFolder, packTrees } from '../../file-tree.ts';
import { allFinished } from '../../waiting.ts';
import { createHelper } from '../helper-container.ts';
import type { Image } from '../images/image.ts';
import { LABEL } from '../labels.ts';
import type { Workplace } from '../workplace.ts';
import { heldByImage } from './capture.ts';
import type { GuestContainer, GuestContainers } from './guest-containers.ts';

interface Volume {
  name: string;
  folder: FileTree | undefined;
  /** The mount whose built image holds what a build left in it. */
  filledBy?: Mount;
}

export function volumeMount(
  Source: string,
  Target: string,
  fillsFromImage: boolean,
): Docker.MountSettings {
  const VolumeOptions = { NoCopy: !fillsFromImage };
  return { Type: 'volume', Source, Target, VolumeOptions } as Docker.MountSettings;
}

export function isFileMount({ source, content }: Mount, { sources }: GuestContainer): boolean {
  const tree = source === undefined ? undefined : sources.get(source);
  return content !== undefined || (tree !== undefined && !isFolder(tree));
}

/** The engine writes into a volume only through a container, which need never start. */
async function copyFolders(place: Workplace, toolsImage: string, volumes: Volume[]): Promise<void> {
  const parts = volumes.flatMap(({ name, folder, filledBy }) =>
    folder && !filledBy ? { header: { name }, tree: folder } : [],
  );
  if (parts.length === 0) return;
  const holder = await createHelper(place, {
    role: 'volumes',
    image: toolsImage,
    argv: ['/bin/true'],
    capabilities: [],
    host: { Mounts: parts.map(({ header: { name } }) => volumeMount(name, `/${name}`, false)) },
  });
  await holder.putArchive(packTrees(parts), { path: '/', abortSignal: place.signal });
  await holder.remove();
}

/** Returns what each guest mounts, by guest. Teardown removes the volumes by their labels. */
export async function createVolumes(
  place: Workplace,
  run: { containers: GuestContainers; images: Map<string, Image>; toolsImage: string },
): Promise<Map<string, Docker.MountSettings[]>> {
  const volumes = new Map<unknown, Volume>();
  const uses = [...run.containers].map(([guest, container]) => {
    const held = heldByImage(run.images.get(guest));
    const mounts = (container.settings.mounts ?? []).filter((one) => !isFileMount(one, container));
    const mounted = mounts.map((mount) => {
      const folder = mount.source === undefined ? undefined : container.sources.get(mount.source);
      const key = folder ?? mount.volume ?? mount;
      const name = `${place.labels[LABEL.run]}-volume-${volumes.size}`;
      const volume = volumes.get(key) ?? { name, folder };
      volumes.set(key, volume);
      if (held?.includes(mount.target)) volume.filledBy ??= mount;
      return { mount, volume };
    });
    return { guest, mounted };
  });
  const { docker } = place.engine;
  await allFinished(
    [...volumes.values()].map(({ name }) =>
      docker.createVolume({ Name: name, Labels: place.labels }),
    ),
  );
  await copyFolders(place, run.toolsImage, [...volumes.values()]);
  return new Map(
    uses.map(({ guest, mounted }) => [
      guest,
      mounted.map(({ mount, volume: { name, folder, filledBy } }) =>
        volumeMount(name, mount.target, filledBy ? filledBy === mount : !folder && !mount.no_copy),
      ),
    ]),
  );
}

import { CATALOG_REPOSITORY } from '../../../images/catalog.ts';
import { type Engine, unlessNotFound } from '../../engine/connect.ts';
import { findImage } from '../resolve.ts';
import { BOOTABLE_REPOSITORY, bootableTag } from './bootable.ts';
import { RUNNER_IMAGE, readVmLabel, VM_LABEL } from './vm-image.ts';

export interface ListedDisk {
  name: string;
  kind: 'bootable' | 'imported';
  digest: string;
  bytes: number;
  reclaimable: boolean;
  description: string;
  /** What to remove it by. */
  tag: string;
}

/** Bootable forms and imported disks. A form is reclaimable once its image or the runner has changed. */
export async function listDisks(engine: Engine): Promise<ListedDisk[]> {
  const { docker } = engine;
  const runner = await findImage(engine, RUNNER_IMAGE);
  const disks: ListedDisk[] = [];
  for (const { Id, RepoTags, Labels } of await docker.listImages({
    filters: { label: [VM_LABEL] },
  })) {
    const image = readVmLabel(Labels[VM_LABEL] ?? '');
    const tags = (RepoTags ?? []).filter((name) => !name.startsWith('<none>'));
    const tag = tags.find((name) => !name.startsWith(`${CATALOG_REPOSITORY}/pulled:`));
    // A capture is listed with its build, and so is a disk that is here only because it was pulled.
    if (image?.disks.length !== 1 || (!tag && tags.length > 0)) continue;
    const history = await unlessNotFound(docker.getImage(Id).history());
    const common = { digest: Id, tag: tag ?? Id, bytes: history?.[0]?.Size ?? 0 };
    if (!image.source) {
      const description = tag ? 'An imported disk.' : 'An imported disk that was replaced.';
      const name = tag?.replace(/:latest$/, '') ?? Id.slice(7, 19);
      disks.push({ ...common, name, kind: 'imported', reclaimable: !tag, description });
      continue;
    }
    // One that came under another name belongs to whatever brought it.
    if (!tag?.startsWith(`${BOOTABLE_REPOSITORY}:`)) continue;
    const source = await findImage(engine, image.source.name);
    const reclaimable = !source || !runner || tag !== bootableTag(source.id, runner.id);
    const description = reclaimable ? 'From an earlier definition.' : 'What its VM guests boot.';
    const name = `${image.source.name} (bootable)`;
    disks.push({ ...common, name, kind: 'bootable', reclaimable, description });
  }
  return disks.sort((one, other) => one.name.localeCompare(other.name));
}

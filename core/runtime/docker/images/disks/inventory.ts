import { CATALOG_REPOSITORY } from '../../../images/catalog.ts';
import type { ImageStore, OwnImage } from '../../../images/image-store.ts';
import { BOOTABLE_REPOSITORY, bootableTag } from './bootable.ts';
import { RUNNER_IMAGE, readVmLabel, VM_LABEL } from './vm-image.ts';

/** Bootable forms and imported disks. A form is reclaimable once its image or the runner has changed. */
export async function listDisks(imageStore: ImageStore): Promise<OwnImage[]> {
  const runner = await imageStore.find(RUNNER_IMAGE);
  const disks: OwnImage[] = [];
  for (const { id, tags, labels } of await imageStore.list({ labels: { [VM_LABEL]: true } })) {
    const image = readVmLabel(labels[VM_LABEL] ?? '');
    const tag = tags.find((name) => !name.startsWith(`${CATALOG_REPOSITORY}/pulled:`));
    // A capture is listed with its build, and so is a disk that is here only because it was pulled.
    if (image?.disks.length !== 1 || (!tag && tags.length > 0)) continue;
    const common = { digest: id, tag: tag ?? id, bytes: await imageStore.ownBytes(id) };
    if (!image.source) {
      const description = tag ? 'An imported disk.' : 'An imported disk that was replaced.';
      const name = tag?.replace(/:latest$/, '') ?? id.slice(7, 19);
      disks.push({ ...common, name, kind: 'imported', reclaimable: !tag, description });
      continue;
    }
    // One that came under another name belongs to whatever brought it.
    if (!tag?.startsWith(`${BOOTABLE_REPOSITORY}:`)) continue;
    const source = await imageStore.find(image.source.name);
    const reclaimable = !source || !runner || tag !== bootableTag(source.id, runner.id);
    const description = reclaimable ? 'From an earlier definition.' : 'What its VM guests boot.';
    const name = `${image.source.name} (bootable)`;
    disks.push({ ...common, name, kind: 'bootable', reclaimable, description });
  }
  return disks.sort((one, other) => one.name.localeCompare(other.name));
}

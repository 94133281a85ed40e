import { StudioError } from '../../../../base/errors.ts';
import { type VmImage, vmImageSchema } from '../../../../format/build/vm-image.ts';
import { parsedJson } from '../../../channel/untrusted.ts';
import type { ImageConfig } from '../../../images/image.ts';

export const RUNNER_IMAGE = 'vm-runner';
export const VM_LABEL = 'range-studio.vm';
export const DISK_FOLDER = '/vm/disks';

export function diskPath(depth: number): string {
  return `${DISK_FOLDER}/${depth}.qcow2`;
}

export function vmLabel(image: VmImage): Record<string, string> {
  return { [VM_LABEL]: JSON.stringify(image) };
}

export function readVmLabel(label: string): VmImage | undefined {
  return vmImageSchema.safeParse(parsedJson(label)).data;
}

/** Undefined for a container's image. */
export function vmImageOf({ Labels }: Pick<ImageConfig, 'Labels'>): VmImage | undefined {
  const label = Labels?.[VM_LABEL];
  if (!label) return undefined;
  const image = readVmLabel(label);
  if (image) return image;
  throw new StudioError(
    'image-format-unknown',
    `An image's ${VM_LABEL} label is damaged, or of an unknown version.`,
    'Update Range Studio, or make the image again.',
  );
}

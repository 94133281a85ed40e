/** A VM's image is a Docker image: the runner's layers, its disks in /vm/disks, and this label. */
import { z } from 'zod';
import { StudioError } from '../../../../base/errors.ts';
import { parsedJson } from '../../../channel/untrusted.ts';
import type { ImageConfig } from '../commit.ts';

export const RUNNER_IMAGE = 'vm-runner';
export const VM_LABEL = 'range-studio.vm';
export const DISK_FOLDER = '/vm/disks';

const words = z.array(z.string());

const vmImageSchema = z.object({
  version: z.literal(1),
  /** The SHA-256 of each qcow2 file: the base, then the overlay of each capture. */
  disks: words.min(1),
  /** The base's size as a guest sees it. */
  size_bytes: z.int().positive(),
  /** The container image that it is the bootable form of. An imported disk has none, and boots itself. */
  source: z
    .object({
      name: z.string(),
      digest: z.string(),
      argv: words,
      env: words,
      user: z.string(),
      folder: z.string(),
    })
    .optional(),
});

export type VmImage = z.infer<typeof vmImageSchema>;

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

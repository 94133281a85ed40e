/** The label that makes a Docker image a VM's. */
import { z } from 'zod';

const words = z.array(z.string());

export const vmImageSchema = z.object({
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

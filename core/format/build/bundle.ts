/** A rendered bundle's `bundle.json`, and the note that keeps its images. */
import { z } from 'zod';

export interface BundleManifest {
  format_version: 1;
  /** The SHA-256 of every other file. */
  files: Record<string, string>;
}

/** `folder` is where the bundle was written. It may have been moved since, so it is only a name. */
export const holdSchema = z.object({
  format_version: z.literal(1),
  folder: z.string(),
  images: z.array(z.string()),
});

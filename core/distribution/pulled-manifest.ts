import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { allImagesOf } from '../build/pulled-images.ts';
import type { Manifest } from '../format/build/manifest.ts';
import { digestSchema, invalidBuild, MAX_JSON_BYTES, MEDIA, parseDocument } from './oci.ts';
import type { BuildParts, ListedBuild } from './published-build.ts';
import type { Transfer } from './transfer.ts';

const recipe = z.looseObject({
  name: z.string().regex(/^[a-z0-9][a-z0-9._-]{0,199}$/),
  digest: z.string(),
});

// Loose: the manifest travels whole, and only what a pull acts on is checked here.
const manifestSchema = z.looseObject({
  format_version: z.literal(1),
  range: z.string(),
  spec_hash: z.string(),
  verified_at: z.string(),
  base_images: z.record(z.string(), digestSchema),
  guests: z.record(
    z.string(),
    z.looseObject({
      key: z.string(),
      inputs: z.string(),
      base: z.looseObject({ name: z.string(), digest: digestSchema }),
      recipes: z.array(recipe),
      image: digestSchema,
    }),
  ),
  vms: z.array(z.string()).optional(),
  verification: z.array(z.looseObject({})),
  proof: z.looseObject({ status: z.string(), results: z.array(z.looseObject({})) }).optional(),
} satisfies Partial<Record<keyof Manifest, z.ZodType>>);

export async function fetchManifest(
  build: ListedBuild,
  parts: BuildParts,
  transfer: Transfer,
): Promise<Manifest> {
  const layer = parts.artifact.layers.find(({ mediaType }) => mediaType === MEDIA.buildManifest);
  if (!layer || layer.size > MAX_JSON_BYTES)
    throw invalidBuild('its manifest is missing or too large.');
  const bytes = await readFile(await transfer.download(build.store, layer));
  parseDocument(manifestSchema, bytes, 'its manifest');
  // Parsed again to keep the order of its keys, so that a push from here gives the same digest.
  const manifest = JSON.parse(bytes.toString()) as Manifest;
  if (manifest.range !== build.range || manifest.spec_hash !== build.spec_hash)
    throw invalidBuild('its manifest is that of another range.');
  // An id that it does not bring could name one of the user's own images, and boot it.
  const needed = allImagesOf(manifest);
  const absent = needed.find((id) => !parts.images.has(id));
  if (absent) throw invalidBuild(`it names the image ${absent} and does not include it.`);
  if (parts.images.size > needed.length)
    throw invalidBuild('it includes an image that it does not use.');
  return manifest;
}

/** Engines with different image stores give one image different ids. */
export function withImageIds(manifest: Manifest, ids: Map<string, string>): Manifest {
  return JSON.parse(JSON.stringify(manifest), (_, value) => ids.get(value) ?? value);
}

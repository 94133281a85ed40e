import { z } from 'zod';
import { StudioError } from '../base/errors.ts';
import { checkShape, parseForSchema } from '../base/json.ts';
import { sha256 } from '../base/sha256.ts';

export const MEDIA = {
  index: 'application/vnd.oci.image.index.v1+json',
  manifest: 'application/vnd.oci.image.manifest.v1+json',
  imageConfig: 'application/vnd.oci.image.config.v1+json',
  layer: 'application/vnd.oci.image.layer.v1.tar',
  gzipLayer: 'application/vnd.oci.image.layer.v1.tar+gzip',
  zstdLayer: 'application/vnd.oci.image.layer.v1.tar+zstd',
  build: 'application/vnd.range-studio.build.v1+json',
  buildManifest: 'application/vnd.range-studio.build.manifest.v1+json',
  recipe: 'application/vnd.range-studio.recipe.v1.tar+gzip',
} as const;

/** The size up to which the distribution specification expects registries to take a manifest. */
export const MAX_MANIFEST_BYTES = 4 * 2 ** 20;
/** For JSON that is read whole: an image's configuration, or a build's manifest. */
export const MAX_JSON_BYTES = 32 * 2 ** 20;
/** Each piece of a stream costs a trip to a worker thread, which the default sizes make too many. */
export const PIECE_BYTES = 2 ** 20;
const MAX_ENTRIES = 2048;

/** A digest becomes part of a path and of a URL, so nothing else passes for one. */
export const digestSchema = z.string().regex(/^sha256:[0-9a-f]{64}$/);
const annotations = z.record(z.string(), z.string()).optional();
export const descriptorSchema = z.object({
  mediaType: z.string(),
  digest: digestSchema,
  size: z.int().nonnegative(),
  annotations,
});
export const indexSchema = z.object({
  manifests: z.array(descriptorSchema).max(MAX_ENTRIES),
  annotations,
});
export const manifestSchema = z.object({
  config: descriptorSchema,
  layers: z.array(descriptorSchema).max(MAX_ENTRIES),
});
export const imageConfigSchema = z.object({
  config: z.object({ Labels: z.record(z.string(), z.string()).nullish() }).nullish(),
  rootfs: z.object({ diff_ids: z.array(digestSchema) }),
});

export type Descriptor = z.output<typeof descriptorSchema>;
export type OciManifest = z.output<typeof manifestSchema>;

/** Bytes that are held in memory, with their descriptor. */
export interface Document extends Descriptor {
  bytes: Buffer;
}

export function digestOf(bytes: Uint8Array): string {
  return `sha256:${sha256(bytes)}`;
}

export function hexOf(digest: string): string {
  return digest.slice('sha256:'.length);
}

export function documentOf(mediaType: string, bytes: Buffer): Document {
  return { mediaType, digest: digestOf(bytes), size: bytes.length, bytes };
}

export function jsonDocument(mediaType: string, value: unknown): Document {
  return documentOf(mediaType, Buffer.from(JSON.stringify(value)));
}

export function descriptorOf({ mediaType, digest, size, annotations }: Descriptor): Descriptor {
  return { mediaType, digest, size, annotations };
}

export function invalidBuild(problem: string): StudioError {
  return new StudioError(
    'published-build-invalid',
    `The published build cannot be used: ${problem}`,
    'Ask its publisher to push it again. Your own builds and images are unchanged.',
  );
}

export function digestMismatch(digest: string, where: string): StudioError {
  return new StudioError(
    'digest-mismatch',
    `What ${where} holds as ${digest} has other content. It was discarded.`,
    'That copy is damaged or was altered. Use another location, or push the build again.',
  );
}

export function parseDocument<T>(schema: z.ZodType<T>, bytes: Buffer, what: string): T {
  const value = parseForSchema(bytes.toString());
  if (value === undefined) throw invalidBuild(`${what} is not JSON, or nests too deeply.`);
  const { data, fault } = checkShape(schema, value);
  if (!fault) return data;
  const { path, message } = fault;
  throw invalidBuild(`${what} is malformed at "${path.join('.').slice(0, 200)}" (${message}).`);
}

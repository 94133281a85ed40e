/**
 * A published build is an OCI index. Its first entry is an artifact whose layers are the build's
 * manifest and its recipe bundles; the others are ordinary images.
 */
import { z } from 'zod';
import { StudioError } from '../base/errors.ts';
import { positiveSetting } from '../base/settings.ts';
import {
  type Descriptor,
  type Document,
  descriptorOf,
  digestMismatch,
  digestOf,
  digestSchema,
  documentOf,
  indexSchema,
  invalidBuild,
  jsonDocument,
  MAX_JSON_BYTES,
  MEDIA,
  manifestSchema,
  type OciManifest,
  parseDocument,
} from './oci.ts';
import type { Store } from './store.ts';

const FORMAT_VERSION = '1';
const DEFAULT_MAX_GIB = 64;
const PREFIX = 'range-studio.';
export const ANNOTATION = {
  /** On an image: its id in the engine that built it, which the build's manifest uses. */
  image: `${PREFIX}image`,
  recipe: `${PREFIX}recipe`,
} as const;

/** It becomes a folder's name and part of a tag. */
export const RANGE_NAME = /^[A-Za-z0-9][A-Za-z0-9_.-]{0,199}$/;

const identitySchema = z.object({
  range: z.string().regex(RANGE_NAME),
  spec_hash: z.string().regex(/^[0-9a-f]{64}$/),
  architecture: z.string().regex(/^\w{1,16}$/),
  verified_at: z.string().max(40),
});

export type BuildIdentity = z.output<typeof identitySchema>;
export type Part = Document & OciManifest;

export interface ListedBuild extends BuildIdentity {
  store: Store;
  index: Document;
  /** `name@sha256:…` */
  reference: string;
}

export interface BuildParts {
  artifact: Part;
  /** By the id that the build's manifest knows each by. */
  images: Map<string, Part>;
}

export function tagOf(identity: Omit<BuildIdentity, 'verified_at'>): string {
  const { range, spec_hash, architecture } = identity;
  return `${range.slice(0, 64)}.${spec_hash.slice(0, 32)}.${architecture}`;
}

export const BUILD_TAG = /^(\w[\w.-]{0,63})\.[0-9a-f]{32}\.\w{1,16}$/;

export function partOf(config: Descriptor, layers: Descriptor[]): Part {
  const content = { config: descriptorOf(config), layers: layers.map(descriptorOf) };
  const manifest = { schemaVersion: 2, mediaType: MEDIA.manifest, ...content };
  return { ...jsonDocument(MEDIA.manifest, manifest), ...content };
}

export function indexOf(identity: BuildIdentity, { artifact, images }: BuildParts): Document {
  const fields = Object.entries({ format: FORMAT_VERSION, ...identity });
  return jsonDocument(MEDIA.index, {
    schemaVersion: 2,
    mediaType: MEDIA.index,
    manifests: [
      descriptorOf(artifact),
      ...[...images].map(([id, image]) => ({
        ...descriptorOf(image),
        annotations: { [ANNOTATION.image]: id },
      })),
    ],
    annotations: Object.fromEntries(fields.map(([name, value]) => [`${PREFIX}${name}`, value])),
  });
}

/** The build under a tag or a digest. */
export async function readBuild(store: Store, reference: string): Promise<ListedBuild | undefined> {
  const bytes = await store.readManifest(reference);
  if (!bytes) return undefined;
  const index = documentOf(MEDIA.index, bytes);
  const isDigest = digestSchema.safeParse(reference).success;
  if (isDigest && index.digest !== reference) throw digestMismatch(reference, store.location);
  const { annotations = {} } = parseDocument(indexSchema, bytes, reference);
  const field = (name: string): [string, unknown] => [name, annotations[`${PREFIX}${name}`]];
  const [, format] = field('format');
  if (format !== undefined && format !== FORMAT_VERSION) {
    throw new StudioError(
      'unsupported-version',
      `${reference} in ${store.location} was published in a newer format.`,
      'Update Range Studio.',
    );
  }
  const fields = Object.fromEntries(Object.keys(identitySchema.shape).map(field));
  const { data: identity } = identitySchema.safeParse(fields);
  if (!format || !identity) throw invalidBuild(`${reference} is not a range's build.`);
  if (!isDigest && tagOf(identity) !== reference)
    throw invalidBuild(`the tag ${reference} holds another build.`);
  return { ...identity, store, index, reference: `${identity.range}@${index.digest}` };
}

/** The most that one build may take, packed or unpacked. */
export function maxBuildBytes(): number {
  return positiveSetting('MAX_PULL_GIB', DEFAULT_MAX_GIB) * 2 ** 30;
}

export function tooLarge(): StudioError {
  return new StudioError(
    'published-build-too-large',
    `The published build takes more than ${maxBuildBytes() / 2 ** 30} GiB.`,
    'If you expect that, raise RANGE_STUDIO_MAX_PULL_GIB.',
  );
}

/** Every blob of a build, once each. */
export function blobsOf({ artifact, images }: BuildParts): Descriptor[] {
  const all = [artifact, ...images.values()].flatMap(({ config, layers }) => [config, ...layers]);
  return [...new Map(all.map((blob) => [blob.digest, blob])).values()];
}

export async function readParts({ store, index }: ListedBuild): Promise<BuildParts> {
  async function readPart({ digest, size }: Descriptor): Promise<Part> {
    const bytes = await store.readManifest(digest);
    if (!bytes) throw invalidBuild(`${store.location} lacks ${digest}.`);
    if (digestOf(bytes) !== digest) throw digestMismatch(digest, store.location);
    if (bytes.length !== size) throw invalidBuild(`its index gives ${digest} the wrong size.`);
    return {
      ...documentOf(MEDIA.manifest, bytes),
      ...parseDocument(manifestSchema, bytes, digest),
    };
  }
  const { manifests } = parseDocument(indexSchema, index.bytes, 'its index');
  if (manifests.reduce((sum, { size }) => sum + size, 0) > MAX_JSON_BYTES)
    throw invalidBuild(`its manifests take more than ${MAX_JSON_BYTES / 2 ** 20} MiB.`);
  const [first, ...rest] = manifests;
  if (!first) throw invalidBuild('its index is empty.');
  const parts: BuildParts = { artifact: await readPart(first), images: new Map() };
  for (const entry of rest) {
    const { data: id } = digestSchema.safeParse(entry.annotations?.[ANNOTATION.image]);
    if (!id) throw invalidBuild(`the image ${entry.digest} has no id.`);
    parts.images.set(id, await readPart(entry));
  }
  const sizes = new Map(blobsOf(parts).map(({ digest, size }) => [digest, size]));
  for (const { config, layers } of [parts.artifact, ...parts.images.values()]) {
    const odd = [config, ...layers].find(({ digest, size }) => sizes.get(digest) !== size);
    if (odd) throw invalidBuild(`it gives ${odd.digest} two sizes.`);
  }
  if ([...sizes.values()].reduce((sum, size) => sum + size, 0) > maxBuildBytes()) throw tooLarge();
  return parts;
}

/** Refuses to take the place of another build of the same definition, unless asked to. */
export async function requireVacant(
  store: Store,
  identity: BuildIdentity,
  index: Document,
): Promise<void> {
  const listed = await store.readManifest(tagOf(identity));
  if (!listed || digestOf(listed) === index.digest) return;
  throw new StudioError(
    'build-already-published',
    `${store.location} lists another build of this definition, ${identity.range}@${digestOf(listed)}.`,
    'Pass --respec to list this one in its place. Pins of the other keep working.',
  );
}

/** The tag goes last, so that nobody finds a build that is not whole. */
export async function listBuild(
  store: Store,
  identity: BuildIdentity,
  { artifact, images }: BuildParts,
  index: Document,
): Promise<void> {
  for (const part of [artifact, ...images.values()]) await store.writeManifest(part);
  await store.writeManifest(index, tagOf(identity));
}

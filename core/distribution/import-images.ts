import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { pipeline as chain, Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import zlib from 'node:zlib';
import { type Pack, pack } from 'tar-stream';
import { errnoOf, messageOf, StudioError } from '../base/errors.ts';
import { pulledTag } from '../build/pulled-images.ts';
import { LABEL } from '../runtime/docker/engine/labels.ts';
import type { DockerImageStore } from '../runtime/docker/images/docker-image-store.ts';
import { CATALOG_REPOSITORY } from '../runtime/images/catalog.ts';
import {
  type Descriptor,
  hexOf,
  imageConfigSchema,
  invalidBuild,
  MAX_JSON_BYTES,
  MEDIA,
  type OciManifest,
  PIECE_BYTES,
  parseDocument,
} from './oci.ts';
import { type ListedBuild, maxBuildBytes, tooLarge } from './published-build.ts';
import { layerMediaType } from './saved-images.ts';
import { readStaged, type Transfer } from './transfer.ts';

/** In hex, how gzip, bzip2, xz, zstd and zstd's skippable frames begin. */
const PACKED = /^(1f8b08|425a68|fd377a585a00|28b52ffd|5.2a4d18)/;
const MAGIC_BYTES = 6;

interface Incoming extends OciManifest {
  tag: string;
  diffIds: string[];
}

async function readIncoming(
  build: ListedBuild,
  image: OciManifest,
  transfer: Transfer,
): Promise<Incoming> {
  const { digest, size } = image.config;
  if (size > MAX_JSON_BYTES) throw invalidBuild(`the configuration ${digest} is too large.`);
  const bytes = await readFile(await transfer.download(build.store, image.config));
  const { rootfs, config } = parseDocument(imageConfigSchema, bytes, `the image ${digest}`);
  if (rootfs.diff_ids.length !== image.layers.length)
    throw invalidBuild(`the image ${digest} does not list its layers.`);
  // Containers inherit them, and sweeps and admission act on them.
  const label = Object.values(LABEL).find((name) => config?.Labels?.[name]);
  if (label) throw invalidBuild(`the image ${digest} carries the label ${label}.`);
  return { ...image, tag: pulledTag(build.range, digest), diffIds: rootfs.diff_ids };
}

/** Gives a layer's unpacked size, once its content is found to be what its image says. */
async function verifyLayer(
  path: string,
  diffId: string,
  room: number,
  signal?: AbortSignal,
): Promise<number> {
  const mediaType = await layerMediaType(path);
  const file = createReadStream(path, { signal, highWaterMark: PIECE_BYTES });
  const unpack = mediaType === MEDIA.gzipLayer ? zlib.createGunzip : zlib.createZstdDecompress;
  const content =
    mediaType === MEDIA.layer ? file : chain(file, unpack({ chunkSize: PIECE_BYTES }), () => {});
  const hash = createHash('sha256');
  let [size, head] = [0, ''];
  try {
    for await (const piece of content) {
      if (size < MAGIC_BYTES) head += piece.toString('hex', 0, MAGIC_BYTES);
      size += piece.length;
      if (size > room) throw tooLarge();
      hash.update(piece);
    }
  } catch (error) {
    if (!/^Z(STD)?_/.test(errnoOf(error) ?? '')) throw error;
  }
  // The engine would unpack it further, past any size that was counted here.
  if (PACKED.test(head)) {
    const message = `The layer ${diffId} is not a tar archive, plain or packed once with gzip or zstd.`;
    throw new StudioError('unsupported-layer', message, 'Ask its publisher to push it again.');
  }
  if (hash.digest('hex') === hexOf(diffId)) return size;
  throw invalidBuild(`the layer ${diffId} is not what its image says.`);
}

/** The stacks of layers that the engine holds in our images, each as its diff ids joined. */
async function heldStacks(imageStore: DockerImageStore): Promise<Set<string>> {
  if (imageStore.usesContainerd) return new Set();
  const ours = await imageStore.list({ name: `${CATALOG_REPOSITORY}/*` });
  const stacks = await Promise.all(
    ours.map(async ({ id }) => (await imageStore.layersOf(id)) ?? []),
  );
  return new Set(stacks.flatMap((stack) => stack.map((_, top) => stack.slice(0, top + 1).join())));
}

// The listing is ours: a publisher's would choose tags, and could replace the user's images.
async function writeArchive(tar: Pack, images: Incoming[], blobs: Descriptor[]): Promise<void> {
  const nameOf = ({ digest }: Descriptor): string => `blobs/sha256/${hexOf(digest)}`;
  for (const blob of blobs) {
    const entry = tar.entry({ name: nameOf(blob), size: blob.size });
    await pipeline(readStaged(blob), entry);
  }
  const listing = images.map(({ config, layers, tag }) => ({
    Config: nameOf(config),
    RepoTags: [tag],
    Layers: layers.map(nameOf),
  }));
  tar.entry({ name: 'manifest.json' }, JSON.stringify(listing));
  tar.finalize();
}

async function load(
  imageStore: DockerImageStore,
  images: Incoming[],
  blobs: Descriptor[],
  signal?: AbortSignal,
): Promise<void> {
  const tar = pack();
  writeArchive(tar, images, blobs).catch((error) => tar.destroy(error));
  try {
    await imageStore.load(Readable.from(tar), signal);
  } catch (error) {
    signal?.throwIfAborted();
    throw new StudioError(
      'image-load-failed',
      `The engine would not load the build's images: ${messageOf(error).trim()}`,
      "Check the engine's free space, and pull again: nothing is downloaded twice.",
    );
  } finally {
    tar.destroy();
  }
}

/** Puts a build's images in the engine. Gives each one's id there, by its id in the build. */
export async function importImages(
  imageStore: DockerImageStore,
  build: ListedBuild,
  images: Map<string, OciManifest>,
  transfer: Transfer,
): Promise<Map<string, string>> {
  const incoming = new Map<string, Incoming>();
  for (const [id, image] of images) incoming.set(id, await readIncoming(build, image, transfer));

  const held = await heldStacks(imageStore);
  const absent: Incoming[] = [];
  const needed = new Map<string, Descriptor>();
  const verified = new Set<string>();
  let room = maxBuildBytes();
  for (const image of incoming.values()) {
    if (await imageStore.find(image.tag)) continue;
    absent.push(image);
    needed.set(image.config.digest, image.config);
    for (const [index, layer] of image.layers.entries()) {
      const diffId = image.diffIds[index] as string;
      // The engine never opens the file of a layer that it has on the same parents.
      if (held.has(image.diffIds.slice(0, index + 1).join())) continue;
      if (verified.has(`${layer.digest} ${diffId}`)) continue;
      const path = await transfer.download(build.store, layer);
      room -= await verifyLayer(path, diffId, room, transfer.signal);
      verified.add(`${layer.digest} ${diffId}`);
      needed.set(layer.digest, layer);
    }
  }
  const layers = new Set(
    [...images.values()].flatMap((image) => image.layers.map(({ digest }) => digest)),
  );
  transfer.totals.skipped += [...layers].filter((digest) => !needed.has(digest)).length;
  if (absent.length > 0) {
    transfer.step('Loading the images into the engine');
    await load(imageStore, absent, [...needed.values()], transfer.signal);
  }

  const ids = new Map<string, string>();
  for (const [id, { tag, diffIds }] of incoming) {
    const loaded = await imageStore.find(tag);
    if (!loaded || (await imageStore.layersOf(loaded.id))?.join() !== diffIds.join())
      throw invalidBuild(`the engine made something else of the image ${id}.`);
    ids.set(id, loaded.id);
  }
  return ids;
}

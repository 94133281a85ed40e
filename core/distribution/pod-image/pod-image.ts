/**
 * The image of a run's pod: the runner, every layer of its guests in a folder (`nested-layer.ts`),
 * our own program, and what tells the pod's engine of those layers (`engine-store.ts`). So the node
 * pulls, unpacks, shares and collects guests as it does any image, and the pod needs no credentials.
 */
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { addAbortSignal, pipeline } from 'node:stream';
import zlib from 'node:zlib';
import { z } from 'zod';
import { StudioError } from '../../base/errors.ts';
import { readJson, replaceJson } from '../../base/files.ts';
import { sha256 } from '../../base/sha256.ts';
import { transferPath } from '../../base/state-paths.ts';
import type { DockerImageStore } from '../../runtime/docker/images/docker-image-store.ts';
import { TOOLS_IMAGE } from '../../runtime/docker/images/find-image.ts';
import { catalogImage } from '../../runtime/images/catalog.ts';
import { ownerProgramTag, packOwnerProgram } from '../../runtime/images/owner-program.ts';
import type { RunContext } from '../../runtime/run-context.ts';
import { type ExportedImage, exportImages, pickSaved } from '../export-images.ts';
import { openStore } from '../location.ts';
import {
  descriptorOf,
  descriptorSchema,
  digestOf,
  digestSchema,
  hexOf,
  jsonDocument,
  MEDIA,
  PIECE_BYTES,
  parseDocument,
} from '../oci.ts';
import { readSavedImages, type SavedImage, saveStream } from '../saved-images.ts';
import type { Store } from '../store.ts';
import { Transfer } from '../transfer.ts';
import { engineStore, layerFolder, type PodImage, STORE_PATH } from './engine-store.ts';
import { nestLayer } from './nested-layer.ts';
import { END_OF_TAR, fileEntry } from './tar-blocks.ts';

const RUNNER_IMAGE = 'cluster-runner';
/** A node's runtime must name them all in one page of mount options. */
const MOST_LAYERS = 300;
/** Followed by an image's id on the engine that built it. The value is its id in the pod. */
const ID_ANNOTATION = 'range-studio.image.';

const packedSchema = z.object({ blob: descriptorSchema, diffId: digestSchema });
const noteSchema = packedSchema.extend({ version: z.literal(1), removed: z.array(z.string()) });
const listedSchema = z.object({ annotations: z.record(z.string(), z.string()) });
type Packed = z.output<typeof packedSchema>;
type Nested = z.output<typeof noteSchema>;

interface Work {
  imageStore: DockerImageStore;
  store: Store;
  transfer: Transfer;
}

export interface PushedPodImage {
  /** `HOST/PATH@sha256:…` */
  reference: string;
  /** Each image's id in the pod, by its id here. They differ under Docker's containerd store. */
  idOf(id: string): string;
}

/** `HOST/PATH`, as a node would pull from it. */
export function registryName(location: string): string {
  openStore(location);
  if (/^[\w[]/.test(location) && !/^[A-Za-z]:[\\/]/.test(location))
    return location.replace(/^https?:\/\/|\/$/g, '');
  const hint = 'Name a registry that the nodes can pull from, as HOST/PATH.';
  throw new StudioError(
    'location-invalid',
    `A node cannot pull from the folder ${location}.`,
    hint,
  );
}

async function upload(
  { store, transfer }: Work,
  tar: AsyncIterable<Buffer> | Buffer[],
): Promise<Packed> {
  const hash = createHash('sha256');
  // Gathered, since each small piece would cost a trip to the thread that compresses.
  async function* hashed(): AsyncGenerator<Buffer> {
    let [held, size] = [[] as Buffer[], 0];
    for await (const piece of tar) {
      hash.update(piece);
      held.push(piece);
      size += piece.length;
      if (size < PIECE_BYTES) continue;
      yield Buffer.concat(held);
      [held, size] = [[], 0];
    }
    yield Buffer.concat(held);
  }
  const gzip = zlib.createGzip({ level: zlib.constants.Z_BEST_SPEED, chunkSize: PIECE_BYTES });
  const zipped = pipeline(hashed, gzip, () => {});
  const { path, digest, size } = await saveStream(zipped, transferPath('packing'));
  const blob = { mediaType: MEDIA.gzipLayer, digest, size };
  await transfer.stage(path, digest);
  await transfer.upload(store, blob);
  return { blob, diffId: `sha256:${hash.digest('hex')}` };
}

async function uploadNested(work: Work, layer: SavedImage['layers'][number]): Promise<Nested> {
  const { store, transfer } = work;
  const note = transferPath('nested', hexOf(layer.diffId));
  const { data: known } = noteSchema.safeParse(await readJson(note));
  if (known && (await transfer.retrying(() => store.hasBlob(known.blob)))) return known;
  const file = createReadStream(layer.path, {
    signal: transfer.signal,
    highWaterMark: PIECE_BYTES,
  });
  const unpack =
    layer.mediaType === MEDIA.gzipLayer ? zlib.createGunzip : zlib.createZstdDecompress;
  const tar = layer.mediaType === MEDIA.layer ? file : pipeline(file, unpack(), () => {});
  const removed = new Set<string>();
  const packed = await upload(work, nestLayer(tar, layerFolder(layer.diffId), removed)).finally(
    () => file.destroy(),
  );
  const nested: Nested = { version: 1, ...packed, removed: [...removed] };
  await replaceJson(note, nested);
  return nested;
}

async function uploadGuests(
  work: Work,
  ids: string[],
): Promise<{ images: Map<string, PodImage>; layers: Packed[] }> {
  const { imageStore, transfer } = work;
  const stacks = await Promise.all(ids.map((id) => imageStore.layersOf(id)));
  const count = new Set(stacks.flat()).size;
  if (count > MOST_LAYERS) {
    const message = `The guests' images have ${count} layers, and a pod can hold ${MOST_LAYERS}.`;
    throw new StudioError('range-too-large', message, 'Let guests share a base, or flatten one.');
  }
  const images = new Map<string, PodImage>();
  const nested = new Map<string, Nested>();
  const folder = transferPath('saved');
  try {
    for (const group of imageStore.usesContainerd ? ids.map((id) => [id]) : [ids]) {
      const archive = await imageStore.save(group);
      if (transfer.signal) addAbortSignal(transfer.signal, archive);
      const saved = await readSavedImages(archive, folder);
      for (const id of group) {
        const { config, layers } = pickSaved(saved, id, stacks[ids.indexOf(id)]);
        for (const layer of layers)
          nested.set(layer.diffId, nested.get(layer.diffId) ?? (await uploadNested(work, layer)));
        const stored = layers.map(({ diffId }) => ({
          diffId,
          removed: nested.get(diffId)?.removed ?? [],
        }));
        images.set(id, { config, layers: stored });
      }
    }
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
  return { images, layers: [...nested.values()] };
}

async function push(work: Work, run: RunContext, guests: string[], tag: string): Promise<Buffer> {
  const { imageStore, store, transfer } = work;
  await transfer.retrying(() => store.prepare());
  const runner = await imageStore.ensure(run, RUNNER_IMAGE);
  const tools = await imageStore.ensure(run, TOOLS_IMAGE);
  const exported = await exportImages(imageStore, [runner.id], store, transfer);
  const base = exported.get(runner.id) as ExportedImage;
  for (const layer of base.layers) await transfer.upload(store, layer);

  const { images, layers } = await uploadGuests(work, [...new Set([tools.id, ...guests])]);
  const toolsTag = (await catalogImage(TOOLS_IMAGE))?.tag;
  const held = [...images].map(([id, image]) => ({
    ...image,
    tag: id === tools.id ? toolsTag : undefined,
  }));
  // What changes most is last, since a node unpacks again all that is above a change.
  layers.push(await upload(work, packOwnerProgram()));
  layers.push(await upload(work, [fileEntry(STORE_PATH, engineStore(held)), END_OF_TAR]));

  const { architecture, os, rootfs } = JSON.parse(base.config.bytes.toString());
  const config = jsonDocument(MEDIA.imageConfig, {
    architecture,
    os,
    config: { Env: runner.config.Env },
    rootfs: { ...rootfs, diff_ids: [...rootfs.diff_ids, ...layers.map(({ diffId }) => diffId)] },
  });
  await transfer.upload(store, config);
  const manifest = jsonDocument(MEDIA.manifest, {
    schemaVersion: 2,
    mediaType: MEDIA.manifest,
    config: descriptorOf(config),
    layers: [...base.layers, ...layers.map(({ blob }) => blob)],
    annotations: Object.fromEntries(
      [...images].map(([id, image]) => [ID_ANNOTATION + id, image.config.digest]),
    ),
  });
  await transfer.retrying(() => store.writeManifest(manifest, tag));
  return manifest.bytes;
}

/** So that the samples of one process wait for one push together, and not each for its lock. */
const underWay = new Map<string, Promise<Buffer>>();

/** Pushes the image for those guests' images, unless the registry has it. With none, it is the runner. */
export async function ensurePodImage(
  imageStore: DockerImageStore,
  registry: string,
  run: RunContext,
  guestImages: string[],
): Promise<PushedPodImage> {
  const guests = [...new Set(guestImages)].sort();
  const runnerTag = (await catalogImage(RUNNER_IMAGE))?.tag;
  const key = [await ownerProgramTag(), runnerTag, imageStore.architecture, ...guests];
  const tag = `pod-${sha256(key.join(' ')).slice(0, 32)}`;
  const store = openStore(registry, run.signal);
  const findOrPush = async (): Promise<Buffer> =>
    (await store.readManifest(tag).catch(() => run.signal.throwIfAborted())) ??
    run.stage('image', { image: 'pod' }, () =>
      Transfer.run({ signal: run.signal }, async (transfer) => {
        const pushedMeanwhile = await transfer.retrying(() => store.readManifest(tag));
        return pushedMeanwhile ?? push({ imageStore, store, transfer }, run, guests, tag);
      }),
    );
  const place = `${registry} ${tag}`;
  // Another run's failure may be only its own cancel.
  const others = underWay.get(place)?.catch(findOrPush);
  if (!others)
    underWay.set(
      place,
      findOrPush().finally(() => underWay.delete(place)),
    );
  const manifest = (await (others ?? underWay.get(place))) as Buffer;
  const { annotations } = parseDocument(listedSchema, manifest, `the image ${tag}`);
  return {
    reference: `${registryName(registry)}@${digestOf(manifest)}`,
    idOf: (id) => annotations[ID_ANNOTATION + id] ?? id,
  };
}

import { createReadStream } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { addAbortSignal, pipeline } from 'node:stream';
import { constants, createGzip } from 'node:zlib';
import { StudioError } from '../base/errors.ts';
import { readJson, replaceFile, replaceJson, unlessMissing } from '../base/files.ts';
import { transferPath } from '../base/state-paths.ts';
import { allFinished } from '../base/waiting.ts';
import type { DockerImageStore } from '../runtime/docker/images/docker-image-store.ts';
import {
  type Descriptor,
  type Document,
  descriptorSchema,
  documentOf,
  hexOf,
  MEDIA,
  PIECE_BYTES,
} from './oci.ts';
import { readSavedImages, type SavedImage, saveStream } from './saved-images.ts';
import type { Store } from './store.ts';
import { isStaged, type Transfer } from './transfer.ts';

export interface ExportedImage {
  config: Document;
  /** Each is staged, or in the store already. */
  layers: Descriptor[];
}

// What earlier pushes learnt: with it, a layer that the store has is neither read nor packed again.
const layerNote = (diffId: string): string => transferPath('layers', hexOf(diffId));
const configNote = (id: string): string => transferPath('configs', hexOf(id));

async function knownLayer(diffId: string, store: Store): Promise<Descriptor | undefined> {
  const { data: layer } = descriptorSchema.safeParse(await readJson(layerNote(diffId)));
  return layer && ((await store.hasBlob(layer)) || (await isStaged(layer))) ? layer : undefined;
}

async function diffIdsOf(imageStore: DockerImageStore, id: string): Promise<string[]> {
  const diffIds = await imageStore.layersOf(id);
  if (diffIds) return diffIds;
  throw new StudioError(
    'range-not-built',
    `The engine no longer has ${id}, which the build was verified with.`,
    'Run `range-studio build` again.',
  );
}

async function stageLayer(
  transfer: Transfer,
  layer: SavedImage['layers'][number],
): Promise<Descriptor> {
  let { path, digest, size, mediaType } = layer;
  if (mediaType === MEDIA.layer) {
    // The default level is several times slower, for little gain.
    const gzip = createGzip({ level: constants.Z_BEST_SPEED, chunkSize: PIECE_BYTES });
    const file = createReadStream(path, { signal: transfer.signal, highWaterMark: PIECE_BYTES });
    const packed = pipeline(file, gzip, () => {});
    ({ path, digest, size } = await saveStream(packed, `${path}.gz`));
    mediaType = MEDIA.gzipLayer;
  }
  await transfer.stage(path, digest);
  await replaceJson(layerNote(layer.diffId), { mediaType, digest, size });
  return { mediaType, digest, size };
}

/** Takes images out of the engine, by id, as far as the store lacks them. */
export async function exportImages(
  imageStore: DockerImageStore,
  ids: string[],
  store: Store,
  transfer: Transfer,
): Promise<Map<string, ExportedImage>> {
  const diffIds = new Map<string, string[]>();
  const configs = new Map<string, Document>();
  const layers = new Map<string, Descriptor | undefined>();
  for (const id of ids) {
    diffIds.set(id, await diffIdsOf(imageStore, id));
    const config = await unlessMissing(readFile(configNote(id)));
    if (config) configs.set(id, documentOf(MEDIA.imageConfig, config));
  }
  for (const diffId of new Set([...diffIds.values()].flat()))
    layers.set(diffId, await transfer.retrying(() => knownLayer(diffId, store)));

  const layersOf = (id: string) => (diffIds.get(id) ?? []).map((diffId) => layers.get(diffId));
  const missing = ids.filter((id) => !configs.has(id) || layersOf(id).includes(undefined));
  // Saved together, images share their base. Under containerd an id is not its configuration's
  // digest, so only an image saved alone can be told from the others.
  const groups = imageStore.usesContainerd ? missing.map((id) => [id]) : [missing];
  const folder = transferPath('saved');
  try {
    for (const group of groups.filter(({ length }) => length > 0)) {
      transfer.step(
        `Reading ${group.length === 1 ? 'an image' : `${group.length} images`} from the engine`,
      );
      const archive = await imageStore.save(group);
      if (transfer.signal) addAbortSignal(transfer.signal, archive);
      const saved = await readSavedImages(archive, folder);
      const images = group.map((id) => ({ id, ...pickSaved(saved, id, diffIds.get(id)) }));
      const unpacked = images
        .flatMap((image) => image.layers)
        .filter(({ diffId }) => !layers.get(diffId));
      const distinct = [...new Map(unpacked.map((layer) => [layer.diffId, layer])).values()];
      if (distinct.length > 0) transfer.step('Packing the layers');
      await allFinished(
        distinct.map(async (layer) => layers.set(layer.diffId, await stageLayer(transfer, layer))),
      );
      for (const { id, config } of images) {
        configs.set(id, config);
        await replaceFile(configNote(id), config.bytes);
      }
    }
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
  return new Map(
    ids.map((id) => [id, { config: configs.get(id), layers: layersOf(id) } as ExportedImage]),
  );
}

export function pickSaved(saved: SavedImage[], id: string, diffIds: string[] = []): SavedImage {
  const image =
    saved.find(({ config }) => config.digest === id) ??
    saved.find(({ layers }) => layers.map(({ diffId }) => diffId).join() === diffIds.join());
  if (image) return image;
  const hint = 'Check that `docker save` works for it.';
  throw new StudioError('image-export-failed', `The engine did not save the image ${id}.`, hint);
}

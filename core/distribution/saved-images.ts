import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir, readFile, rm } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { StudioError } from '../base/errors.ts';
import { readEnd } from '../base/files.ts';
import { readTar } from '../storage/archive/read-tar.ts';
import {
  type Document,
  documentOf,
  imageConfigSchema,
  MEDIA,
  PIECE_BYTES,
  parseDocument,
} from './oci.ts';

const listingSchema = z.array(
  z.object({ Config: z.string(), Layers: z.array(z.string()).nullish() }),
);

export interface SavedFile {
  path: string;
  digest: string;
  size: number;
}

export interface SavedImage {
  config: Document;
  layers: (SavedFile & { diffId: string; mediaType: string })[];
}

/** Writes a stream to a new file, and gives what a descriptor needs. */
export async function saveStream(
  bytes: AsyncIterable<Uint8Array>,
  path: string,
): Promise<SavedFile> {
  const hash = createHash('sha256');
  let size = 0;
  async function* hashed(): AsyncGenerator<Uint8Array> {
    for await (const piece of bytes) {
      hash.update(piece);
      size += piece.length;
      yield piece;
    }
  }
  await pipeline(hashed, createWriteStream(path, { highWaterMark: PIECE_BYTES }));
  return { path, digest: `sha256:${hash.digest('hex')}`, size };
}

/** By its first bytes, as the engine tells. */
export async function layerMediaType(path: string): Promise<string> {
  const magic = (await readEnd(path, 'first', 4)).toString('hex');
  if (magic.startsWith('1f8b')) return MEDIA.gzipLayer;
  return magic === '28b52ffd' ? MEDIA.zstdLayer : MEDIA.layer;
}

/**
 * Unpacks what `docker save` writes into a folder of ours. Docker 25 changed it to an OCI layout,
 * and the containerd store keeps layers compressed, but each form has a manifest.json.
 */
export async function readSavedImages(
  archive: AsyncIterable<Uint8Array>,
  folder: string,
): Promise<SavedImage[]> {
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { recursive: true });
  const files = new Map<string, SavedFile>();
  const links = new Map<string, string>();
  for await (const { header, content } of readTar(archive)) {
    const name = posix.normalize(header.name);
    if (header.type === 'file')
      files.set(name, await saveStream(content, join(folder, String(files.size))));
    else if (header.type === 'symlink')
      links.set(name, posix.join(posix.dirname(name), header.linkname ?? ''));
  }
  function fileNamed(name: string): SavedFile {
    const file = files.get(links.get(name) ?? name);
    if (file) return file;
    throw new StudioError(
      'image-export-failed',
      `The engine saved an image without its ${name || 'layers'}.`,
      'Pull the base image again with `docker pull`, then build and push.',
    );
  }
  const listing = await readFile(fileNamed('manifest.json').path);
  return Promise.all(
    parseDocument(listingSchema, listing, "the engine's manifest.json").map(async (entry) => {
      const config = documentOf(MEDIA.imageConfig, await readFile(fileNamed(entry.Config).path));
      const { rootfs } = parseDocument(imageConfigSchema, config.bytes, entry.Config);
      const layers = rootfs.diff_ids.map(async (diffId, index) => {
        const file = fileNamed(entry.Layers?.[index] ?? '');
        return { ...file, diffId, mediaType: await layerMediaType(file.path) };
      });
      return { config, layers: await Promise.all(layers) };
    }),
  );
}

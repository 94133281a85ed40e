import { createWriteStream } from 'node:fs';
import { basename } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { type Pack, pack } from 'tar-stream';
import { readRange, type Source } from '../../format/source.ts';
import type { Encrypt } from '../archive/age.ts';
import { folderSource } from '../folder/folder-source.ts';

const BLOCK_BYTES = 2 ** 20;

export interface PackedFile {
  name: string;
  size: number;
  content: Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
}

interface PackOptions {
  /** The folder that holds them all in the archive. */
  root: string;
  encrypt?: Encrypt;
  signal?: AbortSignal;
}

export function textFile(name: string, text: string | Uint8Array): PackedFile {
  const bytes = Buffer.from(text);
  return { name, size: bytes.length, content: [bytes] };
}

export async function packedFrom(source: Source, key: string, name = key): Promise<PackedFile> {
  const size = (await source.size(key)) ?? 0;
  async function* content(): AsyncGenerator<Uint8Array> {
    for (let offset = 0; offset < size; offset += BLOCK_BYTES)
      yield await readRange(source, key, offset, Math.min(BLOCK_BYTES, size - offset));
  }
  return { name, size, content: content() };
}

async function addFiles(tar: Pack, files: AsyncIterable<PackedFile>, root: string): Promise<void> {
  for await (const { name, size, content } of files)
    await pipeline(
      Readable.from(content),
      tar.entry({ name: `${root}/${name}`, size, mode: 0o400 }),
    );
  tar.finalize();
}

/** Writes one new tar.gz, which only its owner can read. */
export async function packFiles(
  files: AsyncIterable<PackedFile>,
  file: string,
  { root, encrypt, signal }: PackOptions,
): Promise<void> {
  const tar = pack();
  const gzip = createGzip();
  addFiles(tar, files, root).catch((error) => tar.destroy(error));
  pipeline(Readable.from(tar), gzip).catch((error) => gzip.destroy(error));
  const bytes = encrypt ? await encrypt(gzip) : gzip;
  await pipeline(bytes, createWriteStream(file, { flags: 'wx', mode: 0o400 }), { signal });
}

export function packFolder(
  folder: string,
  file: string,
  { root = basename(folder), encrypt }: Partial<PackOptions> = {},
): Promise<void> {
  const source = folderSource(folder);
  async function* files(): AsyncGenerator<PackedFile> {
    for (const key of (await source.list()).sort()) yield await packedFrom(source, key);
  }
  return packFiles(files(), file, { root, encrypt });
}

import { createReadStream, createWriteStream } from 'node:fs';
import { basename, join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { type Pack, pack } from 'tar-stream';
import type { Encrypt } from '../archive/age.ts';
import { folderSource } from '../folder/folder-source.ts';

async function addFiles(tar: Pack, folder: string, root: string): Promise<void> {
  const source = folderSource(folder);
  for (const key of (await source.list()).sort()) {
    const header = { name: `${root}/${key}`, size: await source.size(key), mode: 0o400 };
    await pipeline(createReadStream(join(folder, key)), tar.entry(header));
  }
  tar.finalize();
}

/** Writes a folder's files, under the folder name `root`, as one new tar.gz. */
export async function packFolder(
  folder: string,
  file: string,
  { root = basename(folder), encrypt }: { root?: string; encrypt?: Encrypt } = {},
): Promise<void> {
  const tar = pack();
  const gzip = createGzip();
  addFiles(tar, folder, root).catch((error) => tar.destroy(error));
  pipeline(Readable.from(tar), gzip).catch((error) => gzip.destroy(error));
  const bytes = encrypt ? await encrypt(gzip) : gzip;
  await pipeline(bytes, createWriteStream(file, { flags: 'wx', mode: 0o400 }));
}

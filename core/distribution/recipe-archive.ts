import { createReadStream, createWriteStream } from 'node:fs';
import { lstat, mkdir, readdir } from 'node:fs/promises';
import { basename, dirname, join, posix } from 'node:path';
import { pipeline as chain, Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { type Pack, pack } from 'tar-stream';
import { messageOf, StudioError, toFailure } from '../base/errors.ts';
import { readRecipe, recipeDigest } from '../build/recipe-bundle.ts';
import { readTar } from '../storage/archive/read-tar.ts';
import { invalidBuild } from './oci.ts';

// As for a bundle on disk.
const MAX_FILES = 10_000;
const MAX_BYTES = 2 ** 31;

/** One name within a folder, on any system. */
function isPlainName(name: string): boolean {
  const isOdd =
    /^\.{0,2}$|[/\\\0]/.test(name) || (process.platform === 'win32' && name.includes(':'));
  return !isOdd && name.length <= 255;
}

/** Undefined when the folder holds no recipe that could run. */
export function digestOfRecipeIn(folder: string): Promise<string | undefined> {
  return readRecipe(folder)
    .then(recipeDigest)
    .catch(() => undefined);
}

async function addFiles(tar: Pack, folder: string, relative: string): Promise<void> {
  for (const entry of (await readdir(join(folder, relative))).sort()) {
    const name = posix.join(relative, entry);
    const stats = await lstat(join(folder, name));
    if (stats.isDirectory()) await addFiles(tar, folder, name);
    else {
      const mode = stats.mode & 0o111 ? 0o755 : 0o644;
      const header = { name, size: stats.size, mode, mtime: new Date(0) };
      await pipeline(createReadStream(join(folder, name)), tar.entry(header));
    }
  }
}

/** A bundle as a tar.gz. The same bundle gives the same bytes. */
export function packRecipe(folder: string): Readable {
  const tar = pack();
  addFiles(tar, folder, '').then(
    () => tar.finalize(),
    (error) => tar.destroy(error),
  );
  return chain(Readable.from(tar), createGzip(), () => {});
}

async function unpackFiles(archive: string, folder: string): Promise<void> {
  let [files, bytes] = [0, 0];
  const tar = chain(createReadStream(archive), createGunzip(), () => {});
  for await (const { header, content } of readTar(tar)) {
    const parts = header.name.split('/');
    if (header.type !== 'file' || !parts.every(isPlainName))
      throw new Error(
        `it holds "${header.name.slice(0, 200)}", which is not a plain file inside it`,
      );
    bytes += header.size ?? 0;
    if (++files > MAX_FILES || bytes > MAX_BYTES)
      throw new Error(`it has more than ${MAX_FILES} files or ${MAX_BYTES / 2 ** 30} GiB`);
    const path = join(folder, ...parts);
    const mode = (header.mode ?? 0) & 0o111 ? 0o755 : 0o644;
    await mkdir(dirname(path), { recursive: true });
    await pipeline(content, createWriteStream(path, { flags: 'wx', mode }));
  }
}

/** Unpacks a bundle into a new folder, and checks that it is the one that the build ran. */
export async function unpackRecipe(archive: string, folder: string, digest: string): Promise<void> {
  const name = basename(folder);
  await unpackFiles(archive, folder).catch((error: unknown) => {
    const failure = toFailure(error);
    if (failure.code !== 'internal-error') throw StudioError.from(failure);
    throw invalidBuild(`the recipe "${name}" is damaged: ${messageOf(error)}.`);
  });
  // Windows keeps no execute bits, which the digest covers. The archive's own digest has held.
  if (process.platform !== 'win32' && (await digestOfRecipeIn(folder)) !== digest)
    throw invalidBuild(`the recipe "${name}" is not the one that it ran.`);
}

import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, realpath } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { pipeline as chain, type Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { messageOf, StudioError, toFailure } from '../base/errors.ts';
import { listTree, packTrees } from '../base/file-tree.ts';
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

/** A bundle as a tar.gz. The same bundle gives the same bytes. */
export async function packRecipe(folder: string): Promise<Readable> {
  const { root, entries } = await listTree(await realpath(folder));
  const files = entries.filter(({ stats }) => stats.isFile());
  const parts = files.map(({ path, stats }) => {
    const mode = stats.mode & 0o111 ? 0o755 : 0o644;
    const tree = { root: join(root, path), entries: [{ path: '', stats }] };
    return { header: { name: path, mode, uid: 0, gid: 0, mtime: new Date(0) }, tree };
  });
  return chain(packTrees(parts), createGzip(), () => {});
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

import { randomBytes } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { chmod, mkdir, open, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';
import pLimit from 'p-limit';
import { errnoOf } from './errors.ts';
import { cacheFolder, stateFolder } from './state-paths.ts';
import { decodeUnicode } from './unicode.ts';

const STATE_FILE_BYTES = 256 * 2 ** 20;
const FILES_AT_ONCE = 32;

/** For whatever can hold a password, a flag or an answer. */
export const PRIVATE = { file: 0o600, folder: 0o700 };

/** Makes a folder and its parents. The state and cache folders are made private, even if they exist. */
export async function makeFolder(path: string): Promise<void> {
  const own = [stateFolder(), cacheFolder()].find((root) => (path + sep).startsWith(root + sep));
  if (own) {
    await mkdir(own, { recursive: true, mode: PRIVATE.folder });
    // Some file systems have no modes.
    await chmod(own, PRIVATE.folder).catch(() => {});
  }
  await mkdir(path, { recursive: true });
}

/** Writes what a user asked for where they asked, which may be a pipe. A file is made private. */
export async function writePrivately(
  path: string,
  content: Parameters<typeof writeFile>[1],
): Promise<void> {
  const file = await open(path, 'w', PRIVATE.file);
  try {
    if ((await file.stat()).isFile()) await file.chmod(PRIVATE.file).catch(() => {});
    await writeFile(file, content);
  } finally {
    await file.close();
  }
}

/** Replaces a file so that a reader, or a crash, finds the old content or the new and never a mix. */
export async function replaceFile(
  path: string,
  content: string | Uint8Array,
  mode?: number,
): Promise<void> {
  await makeFolder(dirname(path));
  const temporary = join(dirname(path), `.tmp-${randomBytes(16).toString('hex')}`);
  try {
    const file = await open(temporary, 'wx', mode);
    try {
      await file.writeFile(content);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(temporary, path);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  }
}

/** Makes a rename or a new file in a folder survive a power cut, where the system allows that. */
export async function syncFolder(path: string): Promise<void> {
  try {
    const folder = await open(path);
    await folder.sync().finally(() => folder.close());
  } catch (error) {
    // Windows and some network file systems cannot sync a folder; only these mean that data is lost.
    if (['EIO', 'ENOSPC', 'EDQUOT'].includes(errnoOf(error) ?? '')) throw error;
  }
}

/** Private, unless it is written to be handed out. */
export function replaceJson(
  path: string,
  value: unknown,
  { isPublic = false } = {},
): Promise<void> {
  const mode = isPublic ? undefined : PRIVATE.file;
  return replaceFile(path, `${JSON.stringify(value, null, 2)}\n`, mode);
}

/** Turns "no such file" into undefined and lets every other failure through. */
export async function unlessMissing<T>(operation: Promise<T>): Promise<T | undefined> {
  try {
    return await operation;
  } catch (error) {
    if (errnoOf(error) === 'ENOENT' || errnoOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** All of a stream, or undefined as soon as it proves longer than `limit` bytes. */
export async function streamAtMost(
  stream: AsyncIterable<Uint8Array> | Uint8Array[],
  limit: number,
): Promise<Buffer | undefined> {
  const pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of stream) {
    size += piece.length;
    if (size > limit) return undefined;
    pieces.push(piece);
  }
  return Buffer.concat(pieces);
}

/** All of a file, a pipe or a device, or undefined as soon as it proves longer than `limit` bytes. */
export async function readAtMost(path: string, limit: number): Promise<Buffer | undefined> {
  if ((await stat(path)).size > limit) return undefined;
  // A pipe or a device has no size, so the read itself stops one byte past the limit.
  return streamAtMost(createReadStream(path, { end: limit }), limit);
}

/** A file's first or last `length` bytes, or all of a shorter one. */
export async function readEnd(
  path: string,
  end: 'first' | 'last',
  length: number,
): Promise<Buffer> {
  const file = await open(path);
  try {
    const start = end === 'first' ? 0 : Math.max(0, (await file.stat()).size - length);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, start);
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}

/** Reads one of our own state files, however an editor saved it. A missing or torn one is undefined. */
export async function readJson(path: string): Promise<unknown> {
  if (!(await unlessMissing(stat(path)))?.isFile()) return undefined;
  const bytes = await unlessMissing(readAtMost(path, STATE_FILE_BYTES));
  try {
    return bytes && JSON.parse(decodeUnicode(bytes));
  } catch {
    return undefined;
  }
}

/** The sorted names in a folder, without hidden ones. A missing folder has none. */
export async function listFolder(path: string): Promise<string[]> {
  const names = (await unlessMissing(readdir(path))) ?? [];
  return names.filter((name) => !name.startsWith('.')).sort();
}

/** What `read` finds for each name in a folder. Thousands at once would run out of open files. */
export async function readEach<T>(
  folder: string,
  read: (name: string) => Promise<T | undefined>,
): Promise<T[]> {
  const found = await pLimit(FILES_AT_ONCE).map(await listFolder(folder), read);
  return found.filter((each) => each !== undefined);
}

/** Whether `path` is `folder` or lies below it, going by their text alone. */
export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== '..' && !isAbsolute(route);
}

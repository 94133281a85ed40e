import { randomBytes } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdir, open, readdir, rename, rm, stat } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';
import { decodeText } from './definition/decode.ts';
import { errnoOf } from './errors.ts';
import { statePath } from './folders.ts';

const STATE_FILE_BYTES = 256 * 2 ** 20;

/** Makes a folder and its parents. A new state folder is private, since records hold passwords and flags. */
export async function makeFolder(path: string): Promise<void> {
  const state = statePath();
  if ((path + sep).startsWith(state + sep)) await mkdir(state, { recursive: true, mode: 0o700 });
  await mkdir(path, { recursive: true });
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

export function replaceJson(path: string, value: unknown): Promise<void> {
  return replaceFile(path, `${JSON.stringify(value, null, 2)}\n`);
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

/** All of a file, a pipe or a device, or undefined as soon as it proves longer than `limit` bytes. */
export async function readAtMost(path: string, limit: number): Promise<Buffer | undefined> {
  if ((await stat(path)).size > limit) return undefined;
  // A pipe or a device has no size, so the read itself stops one byte past the limit.
  const bytes = Buffer.concat(await createReadStream(path, { end: limit }).toArray());
  return bytes.length > limit ? undefined : bytes;
}

/** Reads one of our own state files, however an editor saved it. A missing or torn one is undefined. */
export async function readJson(path: string): Promise<unknown> {
  if (!(await unlessMissing(stat(path)))?.isFile()) return undefined;
  const bytes = await unlessMissing(readAtMost(path, STATE_FILE_BYTES));
  try {
    return bytes && JSON.parse(decodeText(bytes).text);
  } catch {
    return undefined;
  }
}

/** The sorted names in a folder, without hidden ones. A missing folder has none. */
export async function listFolder(path: string): Promise<string[]> {
  const names = (await unlessMissing(readdir(path))) ?? [];
  return names.filter((name) => !name.startsWith('.')).sort();
}

/** Whether `path` is `folder` or lies below it, going by their text alone. */
export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== '..' && !isAbsolute(route);
}

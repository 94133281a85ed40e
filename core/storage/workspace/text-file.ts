import { randomUUID } from 'node:crypto';
import { constants } from 'node:fs';
import { access, chmod, readFile, rename, rm, rmdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { decodeText, encodeText, type SavedAs } from '../../base/decode.ts';
import { StudioError } from '../../base/errors.ts';
import { replaceFile, unlessMissing } from '../../base/files.ts';
import { sha256 } from '../../base/sha256.ts';
import { LIMITS } from '../../model/definition/limits.ts';
import { TOO_LARGE } from '../../model/definition/yaml-syntax.ts';
import { resolveInside } from './range-folder.ts';

/** A file as it is on disk. One that does not exist is empty, with a null digest. */
export interface DiskFile {
  text: string;
  digest: string | null;
}

/** Files that the editor creates by itself. An empty challenges.yaml would be an invalid one. */
const CREATED_ON_DEMAND =
  /^(range\.studio|challenges)\.ya?ml$|^((checks|conformance)\/[^/]+|plants)\/[^/]+\.sh$/;

async function inspect(
  path: string,
  file: string,
): Promise<DiskFile & SavedAs & { mode?: number; bytes?: Uint8Array }> {
  const found = await unlessMissing(stat(path));
  if (!found) return { text: '', digest: null, encoding: 'utf-8', hasByteOrderMark: false };
  try {
    if (!found.isFile())
      throw new StudioError('not-text', 'It is not a regular file.', 'Choose a text file.');
    if (found.size > LIMITS.bytes) throw StudioError.from(TOO_LARGE);
    const bytes = await readFile(path);
    return { ...decodeText(bytes), digest: sha256(bytes), mode: found.mode & 0o7777, bytes };
  } catch (error) {
    if (!(error instanceof StudioError)) throw error;
    throw new StudioError(error.code, `${file}: ${error.message}`, error.hint);
  }
}

export async function readTextFile(folder: string, file: string): Promise<DiskFile> {
  const { text, digest } = await inspect(await resolveInside(folder, file), file);
  return { text, digest };
}

/** Falling back on UTF-8 would rewrite every accented letter in the file. */
function encodeOrRefuse(file: string, text: string, savedAs: SavedAs): Uint8Array {
  const bytes = encodeText(text, savedAs);
  if (bytes) return bytes;
  const foreign = [...new Set(text)].find((one) => !encodeText(one, savedAs)) ?? '';
  const line = text.slice(0, text.indexOf(foreign)).split('\n').length;
  throw new StudioError(
    'not-encodable',
    `${file} is in Windows-1252, which has no "${foreign}" (line ${line}), so it was not saved.`,
    'Remove that character, or convert the file to UTF-8 in another editor and keep your version.',
  );
}

/** Renaming over a read-only file would succeed, which its owner does not expect. */
async function checkWritable(path: string, file: string, mode: number): Promise<void> {
  const isAllowed = await access(path, constants.W_OK).then(
    () => true,
    () => false,
  );
  // Root is allowed to write anything, so the mode is asked too.
  if (isAllowed && (mode & 0o222) !== 0) return;
  throw new StudioError(
    'read-only-file',
    `${file} is read-only, so it was not saved.`,
    'Make it writable and save again. Your edits are kept.',
  );
}

export interface EditedFile {
  file: string;
  text: string;
  /** The digest of the version that was edited. */
  base: string | null;
}

/** What a save is to do to one file. Absent bytes mean that there is no file. */
interface Replacement {
  path: string;
  mode?: number;
  before?: Uint8Array;
  after?: Uint8Array;
}

export function changedOnDisk(file: string): StudioError {
  return new StudioError(
    'changed-on-disk',
    `${file} has changed on disk where you edited it, so it was not saved, nor was any other file.`,
    'Choose which version to keep, then save again.',
  );
}

async function prepare(folder: string, { file, text, base }: EditedFile): Promise<Replacement> {
  const path = await resolveInside(folder, file);
  const { digest, mode, bytes: before, ...savedAs } = await inspect(path, file);
  if (digest !== null && digest !== base) throw changedOnDisk(file);
  if (mode !== undefined) await checkWritable(path, file, mode);
  // Undoing the first placement of a node, or the first goal, leaves the folder as it was.
  if (text === '' && CREATED_ON_DEMAND.test(file))
    return { path: join(folder, file), mode, before };
  const after = encodeOrRefuse(file, text, savedAs);
  if (after.length > LIMITS.bytes) throw StudioError.from(TOO_LARGE);
  return { path, mode, before, after };
}

async function put(path: string, bytes: Uint8Array | undefined, mode?: number): Promise<void> {
  if (!bytes) return rm(path, { force: true });
  await replaceFile(path, bytes, mode);
  // The umask has a say in a new file's mode.
  if (mode !== undefined) await chmod(path, mode);
}

/**
 * Replaces all of the files or none, each in its own encoding and mode. Every one is checked, and
 * written beside its place, before the first takes that place.
 */
export async function saveTextFiles(folder: string, files: readonly EditedFile[]): Promise<void> {
  const prepareAll = (): Promise<Replacement[]> =>
    Promise.all(files.map((file) => prepare(folder, file)));
  const staged = (await prepareAll()).map((one) => ({
    ...one,
    beside: join(dirname(one.path), `.tmp-${randomUUID()}`),
  }));
  const replaced: Replacement[] = [];
  try {
    for (const { beside, after, mode } of staged) await put(beside, after, mode);
    // Writing took a while, in which another program may have saved.
    await prepareAll();
    for (const one of staged) {
      await (one.after ? rename(one.beside, one.path) : rm(one.path, { force: true }));
      replaced.push(one);
    }
  } catch (error) {
    for (const { beside } of staged) await unlessMissing(rm(beside));
    for (const { path, before, mode } of replaced) await put(path, before, mode);
    throw error;
  }
  // An empty folder of checks would refuse every build.
  for (const { file } of files.filter((_, index) => !staged[index]?.after))
    for (let parent = dirname(file); parent !== '.'; parent = dirname(parent))
      await rmdir(join(folder, parent)).catch(() => {});
}

import { createHash } from 'node:crypto';
import { constants } from 'node:fs';
import { access, chmod, readFile, stat } from 'node:fs/promises';
import { decodeText, type Encoding, encodeText } from '../definition/decode.ts';
import { LIMITS } from '../definition/limits.ts';
import { TOO_LARGE } from '../definition/yaml-syntax.ts';
import { StudioError } from '../errors.ts';
import { replaceFile, unlessMissing } from '../files.ts';
import { resolveInside } from './range-folder.ts';

/** A file as it is on disk. One that does not exist is empty, with a null digest. */
export interface DiskFile {
  text: string;
  digest: string | null;
}

function digestOf(bytes: Uint8Array): string {
  return createHash('sha256').update(bytes).digest('hex');
}

async function inspect(
  path: string,
  file: string,
): Promise<DiskFile & { encoding: Encoding; mode?: number }> {
  const found = await unlessMissing(stat(path));
  if (!found) return { text: '', digest: null, encoding: 'utf-8' };
  try {
    if (!found.isFile())
      throw new StudioError('not-text', 'It is not a regular file.', 'Choose a text file.');
    if (found.size > LIMITS.bytes) throw StudioError.from(TOO_LARGE);
    const bytes = await readFile(path);
    return { ...decodeText(bytes), digest: digestOf(bytes), mode: found.mode & 0o7777 };
  } catch (error) {
    if (!(error instanceof StudioError)) throw error;
    throw new StudioError(error.code, `${file}: ${error.message}`, error.hint);
  }
}

export async function readTextFile(folder: string, file: string): Promise<DiskFile> {
  const { text, digest } = await inspect(await resolveInside(folder, file), file);
  return { text, digest };
}

/**
 * Replaces a file atomically, in its own encoding and mode. `base` is the digest of the version
 * that was edited: if the disk holds another by now, nothing is written.
 */
export async function saveTextFile(
  folder: string,
  file: string,
  text: string,
  base: string | null,
): Promise<DiskFile> {
  const path = await resolveInside(folder, file);
  const { digest, encoding, mode } = await inspect(path, file);
  if (digest !== null && digest !== base) {
    throw new StudioError(
      'changed-on-disk',
      `${file} has changed on disk since it was opened, so it was not saved.`,
      'Choose which version to keep, then save again.',
    );
  }
  const bytes = encodeText(text, encoding);
  if (bytes.length > LIMITS.bytes) throw StudioError.from(TOO_LARGE);
  // Renaming over a read-only file would succeed, which its owner does not expect.
  if (mode !== undefined) await access(path, constants.W_OK);
  await replaceFile(path, bytes, mode);
  // The umask has a say in a new file's mode.
  if (mode !== undefined) await chmod(path, mode);
  return { text, digest: digestOf(bytes) };
}

/** What any reader of archives accepts, and the words in which it refuses the rest. */
import { messageOf, StudioError } from '../../base/errors.ts';
import { LIMITS } from '../../format/record/limits.ts';

/** Below this size an archive may expand by any ratio: a quiet capture compresses very well. */
const FREE_BYTES = 256 * 2 ** 20;
export const MAX_RATIO = 200;
/** An archive can hold itself. */
const MAX_NESTING = 8;
const MAX_NAME = 1024;
const [STORED, DEFLATE] = [0, 8];
export const DEFLATE64 = 9;

/** What an archive may still expand to. Those inside it draw on the same, or each would multiply it. */
export interface Allowance {
  bytes: number;
  files: number;
}

export function allowanceOf(size: number, ratio = MAX_RATIO): Allowance {
  return { bytes: Math.max(FREE_BYTES, size * ratio), files: LIMITS.files };
}

export interface Listed {
  name: string;
  type: 'file' | 'folder' | 'other';
  size: number;
}

export function zipMember(storedName: string, attributes: number, size: number): Listed {
  const name = storedName.replaceAll('\\', '/');
  const isPlain = [0, 0o100000, 0o040000].includes((attributes >>> 16) & 0o170000);
  return { name, size, type: !isPlain ? 'other' : name.endsWith('/') ? 'folder' : 'file' };
}

export function requireOpenable(path: string, isEncrypted: boolean, method: number): void {
  if (!isEncrypted && [STORED, DEFLATE, DEFLATE64].includes(method)) return;
  const what = isEncrypted ? 'a password' : `compression method ${method}`;
  const message = `${path} is a zip with ${what}, which is not opened.`;
  throw new StudioError('unsupported-archive', message, 'Unpack it yourself, and open the folder.');
}

export function requireShallow(path: string, depth: number): void {
  if (depth <= MAX_NESTING) return;
  const message = `${path} is inside more than ${MAX_NESTING} archives.`;
  throw new StudioError('archive-too-deep', message, 'Unpack the outer ones yourself.');
}

export function expandsTooFar(path: string, ratio = MAX_RATIO): StudioError {
  const message = `${path} expands to more than ${ratio} times its size.`;
  const hint = 'If you trust it, unpack it yourself or raise RANGE_STUDIO_ARCHIVE_RATIO.';
  return new StudioError('archive-too-large', message, hint);
}

export function damagedArchive(path: string, error: unknown): StudioError {
  const message = `${path} cannot be unpacked: ${messageOf(error).replace(/\.$/, '')}.`;
  return new StudioError('invalid-archive', message, 'It may have been cut short. Fetch it again.');
}

/** Two readers could otherwise see different content under one name. */
export const repeatsName = (path: string): StudioError => refusal(path, 'it holds one name twice');
export const tooManyFiles = (path: string): StudioError =>
  refusal(path, `it holds more than ${LIMITS.files} files`);

function refusal(path: string, why: string): StudioError {
  const hint = 'Nothing in it was used. Ask for an archive of plain files and folders.';
  return new StudioError('unsafe-archive', `${path} was refused: ${why}.`, hint);
}

export function safeParts(path: string, { name, type }: Listed): string[] {
  const parts = name.split('/').filter((part) => part !== '' && part !== '.');
  const quoted = JSON.stringify(name.slice(0, 200));
  if (/^\/|^[a-z]:|[\\\0]/i.test(name) || parts.includes('..')) {
    throw refusal(path, `${quoted} points outside the archive`);
  }
  if (type === 'other') throw refusal(path, `${quoted} is a link or a special file`);
  if (name.length > MAX_NAME || parts.length > LIMITS.folderDepth) {
    throw refusal(
      path,
      `${quoted} is over ${MAX_NAME} characters or ${LIMITS.folderDepth} folders`,
    );
  }
  return parts;
}

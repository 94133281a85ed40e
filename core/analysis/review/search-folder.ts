/** Walks all of a folder. What may hold evidence and cannot be opened is listed, never passed over. */

import type { Dirent } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { join, sep } from 'node:path';
import type { ErrorCode } from '../../base/error-codes.ts';
import { errnoOf, type Failure, StudioError, toFailure } from '../../base/errors.ts';
import { listFolder } from '../../base/files.ts';
import { SEALED_NAMES } from '../../format/eval/sealed-layout.ts';
import { type EvidenceFormat, folderFormat } from '../../format/evidence-format.ts';
import { DIGEST } from '../../format/journal/entry.ts';
import { isLitter } from '../../format/litter.ts';
import { containerAt } from '../../storage/archive/kind.ts';
import { isOnlyEvalLog } from './eval-log/eval-log.ts';
import { isSealedEval } from './sealed-eval/is-sealed.ts';

const MAX_FOLDERS = 20_000;
const MAX_FOUND = 5000;
/** Most of a look into a folder is spent waiting, above all on a network's disk. */
const FOLDERS_AT_ONCE = 16;
export const ARCHIVE_NAME = /\.(zip|tar|tgz|tar\.gz|age)$/i;
/** Containers with no mark at their start. */
const OTHER_NAME = /\.(iso|dmg|gpg|pgp|tar\.\w+|z\d\d|(?:zip|7z)\.\d+)$/i;
/** Verifying the evidence accounts for every file in these. */
const OWN_FOLDERS = { record: ['chunks', 'manifests'], journal: ['items'], vault: ['items'] };

export interface Found {
  kind: EvidenceFormat | 'eval' | 'archive' | 'receipt' | 'skipped';
  path: string;
  /** Why it is skipped. */
  failure?: Failure;
}

/** Evidence whose index was deleted must fail, not drop out of a list of many. */
async function guttedFormat(folder: string, names: string[]): Promise<EvidenceFormat | undefined> {
  const inside = async (name: string): Promise<string[]> =>
    names.includes(name) ? listFolder(join(folder, name)) : [];
  if ((await inside('chunks')).some((name) => name === 'host' || name === 'driver'))
    return 'record';
  return (await inside('items')).some((name) => DIGEST.test(name)) ? 'journal' : undefined;
}

function skipped(path: string, code: ErrorCode, message: string, hint: string): Found {
  return { kind: 'skipped', path, failure: { code, message, hint } };
}

/** Its records could each pass, with the signature and the log's say left behind. */
function unpackedEval(path: string): Found {
  const message = `${path} is what a sealed eval holds, without its signature.`;
  const hint = 'Open the sealed file as it was sent. If this is that file, its start is damaged.';
  return skipped(path, 'unsupported-format', message, hint);
}

/** By its content or its name: a zip that was cut short or renamed must not drop out either. */
export async function archiveAt(path: string): Promise<Found | undefined> {
  if (await isSealedEval(path)) return { kind: 'eval', path };
  const container = await containerAt(path);
  if (container ? container.canOpen : ARCHIVE_NAME.test(path)) return { kind: 'archive', path };
  const format = container?.format ?? OTHER_NAME.exec(path)?.[1];
  if (!format) return undefined;
  const message = `${path} is in a format that is not opened (${format}), and may hold evidence.`;
  return skipped(path, 'unsupported-archive', message, 'Unpack it yourself, and open the folder.');
}

/** A link could lead anywhere on this machine. What it leads to inside the root is found by itself. */
async function linkAt(path: string, realRoot: string): Promise<Found | undefined> {
  const target = await realpath(path).catch(() => undefined);
  if (target && (target + sep).startsWith(join(realRoot, sep))) return undefined;
  const isPlainFile = target && (await stat(target)).isFile() && !(await archiveAt(path));
  if (isPlainFile) return undefined;
  const message = `${path} is a link ${target ? 'out of the folder, which is not followed' : 'to nothing'}.`;
  const hint = 'Put the evidence itself in its place, or open that by itself.';
  return skipped(path, 'unfollowed-link', message, hint);
}

/** `__MACOSX` repeats the folders of a record, with nothing but litter in them. */
async function holdsOnlyLitter(folder: string): Promise<boolean> {
  const entries = await readdir(folder, { withFileTypes: true });
  for (const entry of entries) {
    const isEmpty = entry.isDirectory()
      ? await holdsOnlyLitter(join(folder, entry.name))
      : entry.isFile() && isLitter(entry.name) && !(await containerAt(join(folder, entry.name)));
    if (!isEmpty) return false;
  }
  return true;
}

export async function searchFolder(root: string): Promise<Found[]> {
  const realRoot = await realpath(root);
  const found: Found[] = [];
  const queue = [root];

  async function lookAt(entry: Dirent, path: string): Promise<Found | undefined> {
    if (entry.isSymbolicLink()) return linkAt(path, realRoot);
    if (entry.isDirectory() && !(isLitter(entry.name) && (await holdsOnlyLitter(path))))
      queue.push(path);
    const archive = entry.isFile() ? await archiveAt(path) : undefined;
    if (archive && isLitter(entry.name) && !(await containerAt(path))) return undefined;
    return archive && !(await isOnlyEvalLog(path)) ? archive : undefined;
  }

  async function lookIn(folder: string): Promise<void> {
    const entries = await readdir(folder, { withFileTypes: true });
    const names = entries.map(({ name }) => name);
    if (names.includes(SEALED_NAMES.note)) return void found.push(unpackedEval(folder));
    const kind = folderFormat(folder, names) ?? (await guttedFormat(folder, names));
    if (kind) found.push({ kind, path: folder });
    for (const entry of entries) {
      if (kind && entry.isDirectory() && OWN_FOLDERS[kind].includes(entry.name)) continue;
      const path = join(folder, entry.name);
      const one = await lookAt(entry, path).catch((error) => unreadable(path, error));
      if (one) found.push(one);
    }
  }

  for (let next = 0; next < queue.length; ) {
    const folders = queue.slice(next, next + FOLDERS_AT_ONCE);
    next += folders.length;
    const looks = folders.map((folder) =>
      lookIn(folder).catch((error) => {
        const one = unreadable(folder, error);
        if (one) found.push(one);
      }),
    );
    await Promise.all(looks);
    if (queue.length > MAX_FOLDERS || found.length > MAX_FOUND) {
      const message = `${root} holds over ${MAX_FOLDERS} folders or ${MAX_FOUND} records.`;
      throw new StudioError('record-too-large', message, 'Choose a folder further in.');
    }
  }
  return found.sort((left, right) => (left.path < right.path ? -1 : 1));
}

function unreadable(path: string, error: unknown): Found | undefined {
  // A run that is still going renames its temporary files.
  if (errnoOf(error) === 'ENOENT' && /[\\/]\.tmp-\w+$/.test(path)) return undefined;
  return { kind: 'skipped', path, failure: toFailure(error) };
}

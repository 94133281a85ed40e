/** Walks all of a folder. What may hold evidence and cannot be opened is listed, never passed over. */

import type { Dirent } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { join, sep } from 'node:path';
import type { ErrorCode } from '../../base/error-codes.ts';
import { errnoOf, type Failure, toFailure } from '../../base/errors.ts';
import { listFolder } from '../../base/files.ts';
import { SEALED_NAMES } from '../../format/eval/sealed-layout.ts';
import { type EvidenceFormat, folderFormat } from '../../format/evidence-format.ts';
import { isLitter } from '../../format/litter.ts';
import { containerAt } from '../../storage/archive/kind.ts';
import { isOnlyEvalLog } from './eval-log/eval-log.ts';
import { isSealedEval } from './sealed-eval/is-sealed.ts';
import { asArchive, guttedFormat, OWN_FOLDERS, requireFew, unpackedEval } from './search-rules.ts';

/** Most of a look into a folder is spent waiting, above all on a network's disk. */
const FOLDERS_AT_ONCE = 16;
export interface Found {
  kind: EvidenceFormat | 'eval' | 'archive' | 'receipt' | 'skipped';
  path: string;
  /** Why it is skipped. */
  failure?: Failure;
}

function skipped(path: string, code: ErrorCode, message: string, hint: string): Found {
  return { kind: 'skipped', path, failure: { code, message, hint } };
}

export async function archiveAt(path: string): Promise<Found | undefined> {
  if (await isSealedEval(path)) return { kind: 'eval', path };
  const kind = asArchive(path, await containerAt(path));
  if (kind === 'archive') return { kind, path };
  return kind && { kind: 'skipped', path, failure: toFailure(kind) };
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
    if (names.includes(SEALED_NAMES.note))
      return void found.push({
        kind: 'skipped',
        path: folder,
        failure: toFailure(unpackedEval(folder)),
      });
    const inside = async (name: string): Promise<string[]> =>
      names.includes(name) ? listFolder(join(folder, name)) : [];
    const kind = folderFormat(folder, names) ?? (await guttedFormat(inside));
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
    requireFew(root, queue.length, found.length);
  }
  return found.sort((left, right) => (left.path < right.path ? -1 : 1));
}

function unreadable(path: string, error: unknown): Found | undefined {
  // A run that is still going renames its temporary files.
  if (errnoOf(error) === 'ENOENT' && /[\\/]\.tmp-\w+$/.test(path)) return undefined;
  return { kind: 'skipped', path, failure: toFailure(error) };
}

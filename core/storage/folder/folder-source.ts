import {
  closeSync,
  constants,
  type Dirent,
  existsSync,
  openSync,
  readdirSync,
  readSync,
  statSync,
} from 'node:fs';
import { sep } from 'node:path';
import { errnoOf, StudioError } from '../../base/errors.ts';
import { unlessMissing } from '../../base/files.ts';
import { isLitter } from '../../format/litter.ts';
import { LIMITS } from '../../format/record/limits.ts';
import type { Source } from '../../format/source.ts';
import { containerAt } from '../archive/kind.ts';

// A file may be swapped after it was listed: no link is followed, and a pipe must not block the open.
const READ_FLAGS = constants.O_RDONLY | (constants.O_NOFOLLOW ?? 0) | (constants.O_NONBLOCK ?? 0);

export function openIn(location: string, key: string): number {
  return openSync(location + sep + key, READ_FLAGS);
}

/** Reads from `offset` on until `into` is full or the file ends, and returns how much. */
export function fill(file: number, offset: number, into: Uint8Array): number {
  let filled = 0;
  while (filled < into.length) {
    const count = readSync(file, into, filled, into.length - filled, offset + filled);
    if (count === 0) break;
    filled += count;
  }
  return filled;
}

function tooLarge(location: string, excess: string): StudioError {
  const hint = 'Choose the folder of one record: the one that holds "manifests" and "chunks".';
  return new StudioError('record-too-large', `${location} holds ${excess}.`, hint);
}

async function hidesNothing(entry: Dirent, path: string): Promise<boolean> {
  // A writer's temporary file may be gone by now.
  return entry.isFile() && !(await unlessMissing(containerAt(path)));
}

/**
 * Reads a folder, without its litter. The calls block, which for small files is several times
 * quicker than the thread pool; so read anything large from a worker thread.
 */
export function folderSource(location: string): Source {
  const pathOf = (key: string): string => location + sep + key;

  async function walk(prefix: string, depth: number, keys: string[]): Promise<string[]> {
    if (depth > LIMITS.folderDepth) {
      throw tooLarge(location, `folders nested more than ${LIMITS.folderDepth} deep`);
    }
    for (const entry of readdirSync(pathOf(prefix), { withFileTypes: true })) {
      const key = prefix + entry.name;
      // The search for evidence looks into litter at the top. Further down, only this walk does.
      if (isLitter(entry.name) && (depth === 0 || (await hidesNothing(entry, pathOf(key)))))
        continue;
      if (entry.isDirectory()) await walk(`${key}/`, depth + 1, keys);
      else if (entry.isFile()) keys.push(key);
      else {
        throw new StudioError(
          'unsafe-file',
          `${key} in ${location} is ${entry.isSymbolicLink() ? 'a symbolic link' : 'a special file'}. A record holds only plain files.`,
          'Remove it, or ask for a copy of the record that has the file itself.',
        );
      }
      if (keys.length > LIMITS.files) throw tooLarge(location, `more than ${LIMITS.files} files`);
    }
    return keys;
  }

  return {
    location,
    async list(folder?: string): Promise<string[]> {
      if (folder === undefined) return walk('', 0, []);
      return existsSync(pathOf(folder)) ? walk(`${folder}/`, 1, []) : [];
    },
    async size(key: string): Promise<number | undefined> {
      try {
        const found = statSync(pathOf(key), { throwIfNoEntry: false });
        return found?.isFile() ? found.size : undefined;
      } catch (error) {
        // A manifest can name what no file could be called.
        if (errnoOf(error) === 'ENAMETOOLONG') return undefined;
        throw error;
      }
    },
    async read(key: string, offset: number, into: Uint8Array): Promise<number> {
      const file = openIn(location, key);
      try {
        return fill(file, offset, into);
      } finally {
        closeSync(file);
      }
    },
  };
}

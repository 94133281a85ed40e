import { readdir, realpath } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative } from 'node:path';
import { StudioError } from '../../base/errors.ts';
import { isInside, unlessMissing } from '../../base/files.ts';
import type { FileRole } from '../../model/edit/operation.ts';
import { findDefinition } from '../range/load.ts';

/** A range's folder. Files in it are named by their path from it, with forward slashes. */
export interface RangeFolder {
  folder: string;
  /** The absolute path of the definition. */
  definition: string;
  /** Named even when they do not exist yet. */
  names: Record<FileRole, string>;
}

export const MOST_LISTED = 500;
const DEEPEST_LISTED = 6;
const MOST_FOLDERS = 500;

export async function findRangeFolder(path: string): Promise<RangeFolder> {
  const definition = await findDefinition(path);
  const folder = dirname(definition);
  const present = new Set(await readdir(folder));
  const named = (stem: string): string =>
    present.has(`${stem}.yml`) && !present.has(`${stem}.yaml`) ? `${stem}.yml` : `${stem}.yaml`;
  const names = {
    range: basename(definition),
    challenges: named('challenges'),
    collectors: named('collectors'),
    studio: named('range.studio'),
  };
  return { folder, definition, names };
}

/** The folder's files, shallowest first, without hidden ones and without following links. */
export async function listFiles(folder: string): Promise<{ files: string[]; truncated: boolean }> {
  const files: string[] = [];
  const pending: string[][] = [[]];
  for (const parts of pending) {
    if (files.length > MOST_LISTED) break;
    // A folder that cannot be read hides only its own files.
    const entries = await readdir(join(folder, ...parts), { withFileTypes: true }).catch(() => []);
    for (const entry of entries.sort((a, b) => a.name.localeCompare(b.name))) {
      if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
      const path = [...parts, entry.name];
      if (!entry.isDirectory()) files.push(path.join('/'));
      else if (path.length < DEEPEST_LISTED && pending.length < MOST_FOLDERS) pending.push(path);
    }
  }
  return { files: files.slice(0, MOST_LISTED), truncated: files.length > MOST_LISTED };
}

async function realLocation(path: string): Promise<string> {
  const real = await unlessMissing(realpath(path));
  return real ?? join(await realLocation(dirname(path)), basename(path));
}

/** Where a file really is, links followed. Refuses one that is outside the folder. */
export async function resolveInside(folder: string, file: string): Promise<string> {
  const [root, path] = await Promise.all([realLocation(folder), realLocation(join(folder, file))]);
  if (isAbsolute(file) || relative(root, path) === '' || !isInside(root, path)) {
    throw new StudioError(
      'outside-range-folder',
      `${file} leads outside the range's folder.`,
      'Only files inside the folder can be edited here. If it is a link, open the file it points to.',
    );
  }
  return path;
}

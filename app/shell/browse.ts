import { readdir, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { isYaml, kindOfFolder } from '../../core/analysis/identify.ts';
import { StudioError } from '../../core/base/errors.ts';
import { listFolder, unlessMissing } from '../../core/base/files.ts';

const MOST_ENTRIES = 1000;

interface FolderEntry {
  name: string;
  path: string;
  kind: 'folder' | 'range' | 'record' | 'file';
}

export interface FolderListing {
  path: string;
  parent: string | undefined;
  /** What was asked for, if that is a file. */
  file: string | undefined;
  entries: FolderEntry[];
  /** How many more there are than the limit shows. */
  omitted: number;
}

const isOffered = (name: string): boolean =>
  isYaml(name) || /\.(json|eval|zip|tar|tgz|gz|age|pub|pcap|pcapng|cast|sh)$/i.test(name);

async function describe(folder: string, name: string): Promise<FolderEntry> {
  const path = join(folder, name);
  const isFolder = (await stat(path).catch(() => undefined))?.isDirectory();
  if (!isFolder) return { name, path, kind: 'file' };
  // A folder that cannot be read says so when it is entered.
  return { name, path, kind: kindOfFolder(await listFolder(path).catch(() => [])) ?? 'folder' };
}

/** The folders and openable files in a folder, or beside a file, for the browser's Open dialog. */
export async function browse(given = '.'): Promise<FolderListing> {
  const target = resolve(given.replace(/^~(?=$|[\\/])/, homedir));
  const stats = await unlessMissing(stat(target));
  if (!stats) {
    throw new StudioError('path-not-found', `Nothing is at ${target}.`, 'Check the spelling.');
  }
  const path = stats.isDirectory() ? target : dirname(target);
  const names = (await readdir(path, { withFileTypes: true }))
    .filter((entry) => !entry.name.startsWith('.') && (!entry.isFile() || isOffered(entry.name)))
    .map((entry) => entry.name)
    .sort((a, b) => a.localeCompare(b));
  const entries = await Promise.all(
    names.slice(0, MOST_ENTRIES).map((name) => describe(path, name)),
  );
  return {
    path,
    parent: dirname(path) === path ? undefined : dirname(path),
    file: stats.isDirectory() ? undefined : target,
    entries: entries.sort((a, b) => Number(a.kind === 'file') - Number(b.kind === 'file')),
    omitted: names.length - entries.length,
  };
}

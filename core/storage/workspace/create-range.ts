import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import { errnoOf, StudioError } from '../../base/errors.ts';
import { listFolder, makeFolder } from '../../base/files.ts';
import { defaultRangesFolder } from '../../base/state-paths.ts';
import { resolveInside } from './range-folder.ts';

/** Makes the new folder `name` in `parent` and returns its path. Never touches one that exists. */
export async function createFolder(
  parent: string,
  name: string,
  fill: (folder: string) => Promise<unknown>,
): Promise<string> {
  if (!isAbsolute(parent)) {
    const hint = `Give a full path, such as ${defaultRangesFolder()}.`;
    throw new StudioError('invalid-path', `"${parent}" is not a full path.`, hint);
  }
  await mkdir(parent, { recursive: true });
  await resolveInside(parent, name);
  const folder = join(parent, name);
  await mkdir(folder).catch((error) => {
    if (errnoOf(error) !== 'EEXIST') throw error;
    const hint = 'Choose another name or location.';
    throw new StudioError('folder-exists', `${folder} already exists.`, hint);
  });
  try {
    await fill(folder);
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    throw error;
  }
  return folder;
}

export interface NewFile {
  name: string;
  content: string | Buffer;
  isExecutable?: boolean;
}

/** A file that starts with `#!` is made executable. */
export function asNewFiles(files: Readonly<Record<string, string>>): NewFile[] {
  return Object.entries(files).map(([name, content]) => ({
    name,
    content,
    isExecutable: content.startsWith('#!'),
  }));
}

export function inTheWay(path: string): StudioError {
  const hint = 'Name a new or empty folder. Nothing was written.';
  return new StudioError('output-exists', `${path} is in the way.`, hint);
}

/** All or nothing, and never over a file that exists. */
export async function writeAll(folder: string, files: NewFile[]): Promise<void> {
  const made: string[] = [];
  try {
    for (const { name, content, isExecutable } of files) {
      const path = join(folder, name);
      const newFolder = await mkdir(dirname(path), { recursive: true });
      if (newFolder) made.push(newFolder);
      await writeFile(path, content, { flag: 'wx', mode: isExecutable ? 0o777 : 0o666 });
      made.push(path);
    }
  } catch (error) {
    for (const path of made) await rm(path, { recursive: true, force: true });
    if (errnoOf(error) !== 'EEXIST' && errnoOf(error) !== 'ENOTDIR') throw error;
    throw inTheWay((error as NodeJS.ErrnoException).path ?? folder);
  }
}

export function createRange(
  parent: string,
  name: string,
  files: Readonly<Record<string, string>>,
): Promise<string> {
  return createFolder(parent, name, async (folder) => {
    for (const file of Object.keys(files)) await resolveInside(folder, file);
    await writeAll(folder, asNewFiles(files));
  });
}

/** Where to offer to keep a new range, and under what name: numbered, if that one is taken. */
export async function suggestPlace(name: string): Promise<{ parent: string; name: string }> {
  const parent = defaultRangesFolder();
  const taken = new Set(await listFolder(parent));
  let free = name;
  for (let copy = 2; taken.has(free); copy++) free = `${name}-${copy}`;
  return { parent, name: free };
}

/** Makes a folder where new ranges are kept, numbered if that name is taken. */
export async function newFolderLike(name: string): Promise<string> {
  await makeFolder(defaultRangesFolder());
  for (let copy = 1; ; copy++) {
    const folder = join(defaultRangesFolder(), copy > 1 ? `${name}-${copy}` : name);
    try {
      await mkdir(folder);
      return folder;
    } catch (error) {
      if (errnoOf(error) !== 'EEXIST') throw error;
    }
  }
}

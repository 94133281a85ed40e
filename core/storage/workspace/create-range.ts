import { mkdir, rm } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import { errnoOf, StudioError } from '../../base/errors.ts';
import { replaceFile } from '../../base/files.ts';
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

/** A file that starts with `#!` is made executable. */
export function createRange(
  parent: string,
  name: string,
  files: Readonly<Record<string, string>>,
): Promise<string> {
  return createFolder(parent, name, async (folder) => {
    for (const [file, text] of Object.entries(files)) {
      const mode = text.startsWith('#!') ? 0o777 : undefined;
      await replaceFile(await resolveInside(folder, file), text, mode);
    }
  });
}

import { readdir, realpath, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { StudioError } from '../base/errors.ts';
import { isInside, unlessMissing } from '../base/files.ts';
import { CUSTOM_GOALS_FOLDER } from '../model/definition/custom-goals.ts';
import { PLANTS_FOLDER } from '../model/definition/path-schema.ts';

export const EXPLOITS_FOLDER = 'exploits';

/** The real path of a file of the range's, or undefined if there is none. No link may lead out. */
export async function findInRange(folder: string, path: string): Promise<string | undefined> {
  const [root, file] = [await realpath(folder), resolve(folder, path)];
  const real = await unlessMissing(realpath(file));
  if (!(real ? isInside(root, real) : isInside(folder, file))) {
    throw new StudioError(
      'path-outside-range',
      `${path} leads out of the range's folder.`,
      `Put the file itself inside ${folder}.`,
    );
  }
  return real && (await stat(real)).isFile() ? real : undefined;
}

/** What scoring may run: the files of custom goal types, exploits and plants, as paths with `/`. */
export async function scoringFiles(folder: string): Promise<string[]> {
  async function under(path: string): Promise<string[]> {
    const entries =
      (await unlessMissing(readdir(join(folder, path), { withFileTypes: true }))) ?? [];
    const found = entries
      .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
      .map((entry) =>
        entry.isDirectory() ? under(`${path}/${entry.name}`) : `${path}/${entry.name}`,
      );
    return (await Promise.all(found)).flat();
  }
  const folders = [CUSTOM_GOALS_FOLDER, EXPLOITS_FOLDER, PLANTS_FOLDER];
  return (await Promise.all(folders.map(under))).flat().sort();
}

import { cp, mkdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { errnoOf } from '../../base/errors.ts';
import { makeFolder } from '../../base/files.ts';
import { defaultRangesFolder } from '../../base/state-paths.ts';
import { readYaml } from '../../model/definition/yaml-source.ts';
import { textAt } from '../../model/edit/outline.ts';
import { findRangeFolder } from './range-folder.ts';
import { readTextFile } from './text-file.ts';

async function newFolderLike(name: string): Promise<string> {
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

/** Copies a range's whole folder to where new ranges are kept. Returns the path that opens the copy. */
export async function keepRange(path: string): Promise<string> {
  const { folder, names } = await findRangeFolder(path);
  const { text } = await readTextFile(folder, names.range);
  const [own] = /^[\w-]{1,47}$/.exec(textAt(readYaml(text).value, ['range', 'name']) ?? '') ?? [];
  // A range.yaml that came alone has no folder whose name means anything.
  const kept = await newFolderLike(basename(folder) === 'range' && own ? own : basename(folder));
  await cp(folder, kept, { recursive: true }).catch(async (error) => {
    await rm(kept, { recursive: true, force: true });
    throw error;
  });
  return /^range\.ya?ml$/.test(names.range) ? kept : join(kept, names.range);
}

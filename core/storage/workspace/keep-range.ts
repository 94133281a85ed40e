import { cp, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { readYaml } from '../../model/definition/yaml-source.ts';
import { textAt } from '../../model/edit/outline.ts';
import { newFolderLike } from './create-range.ts';
import { findRangeFolder } from './range-folder.ts';
import { readTextFile } from './text-file.ts';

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

import { loadRange } from '../storage/range/load.ts';
import { newFolderLike, writeAll } from '../storage/workspace/create-range.ts';
import { startingFiles } from '../storage/workspace/init-range.ts';
import { requireTrust } from './trust.ts';

/** Copies an example to where the studio keeps new ranges, in a folder whose name is free there. */
export async function copyToRangesFolder(example: string): Promise<string> {
  // Builds are kept by the range's name, so under the example's it starts out built.
  const files = await startingFiles(example, example);
  const folder = await newFolderLike(`my-${example}`);
  await writeAll(folder, files);
  // Its recipes are the shipped ones, so there is nobody to ask about.
  await requireTrust(await loadRange(folder), true);
  return folder;
}

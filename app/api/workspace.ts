import { z } from 'zod';
import { defaultRangesFolder } from '../../core/base/state-paths.ts';
import { copyToRangesFolder } from '../../core/build/copy-example.ts';
import { listRecipes } from '../../core/build/recipe-library.ts';
import { customGoalTypes, loadRange } from '../../core/storage/range/load.ts';
import { filesMentioning } from '../../core/storage/workspace/addressed-files.ts';
import { createRange } from '../../core/storage/workspace/create-range.ts';
import { keepRange } from '../../core/storage/workspace/keep-range.ts';
import { findRangeFolder, listFiles } from '../../core/storage/workspace/range-folder.ts';
import { isUploaded } from '../uploads/uploads.ts';
import { procedure } from './procedure.ts';

const path = z.string().min(1).max(4096);
const inFolder = z.object({ folder: path });

export const workspace = {
  /** Finds the range at a path. */
  open: procedure.input(z.object({ path })).handler(async ({ input }) => {
    const found = await findRangeFolder(input.path);
    return { ...found, isDropped: isUploaded(found.folder) };
  }),

  /** Copies a range to where new ones go, and returns the copy's path. */
  keep: procedure.input(z.object({ path })).handler(({ input }) => keepRange(input.path)),

  /** The same for a shipped example. */
  copyExample: procedure
    .input(z.object({ name: path }))
    .handler(({ input }) => copyToRangesFolder(input.name)),

  /** The folder's files, and the custom goal types among them. */
  list: procedure.input(inFolder).handler(async ({ input: { folder } }) => ({
    ...(await listFiles(folder)),
    goalTypes: await customGoalTypes(folder),
  })),

  /** The scripts and notes that mention an address in these subnets. */
  mentioning: procedure
    .input(inFolder.extend({ subnets: z.array(z.string().max(100)).max(10_000) }))
    .handler(({ input }) => filesMentioning(input.folder, input.subnets)),

  /** What can be played in the range at a path. */
  challenges: procedure.input(z.object({ path })).handler(async ({ input }) => {
    const { challenges } = await loadRange(input.path);
    return challenges.map(({ id, prompt, goals }) => ({ id, prompt, goals: goals.length }));
  }),

  /** The recipes that a range in this folder can name. */
  recipes: procedure.input(inFolder).handler(({ input }) => listRecipes(input.folder)),

  /** Where new ranges go unless the user says otherwise. */
  defaultParent: procedure.handler(() => defaultRangesFolder()),

  /** Makes a new folder of files, and returns its path. */
  create: procedure
    .input(z.object({ parent: path, name: path, files: z.record(path, z.string()) }))
    .handler(({ input }) => createRange(input.parent, input.name, input.files)),
};

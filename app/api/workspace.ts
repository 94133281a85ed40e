import { z } from 'zod';
import { listRecipes } from '../../core/build/recipe-library.ts';
import { customGoalTypes, loadRange } from '../../core/definition/load.ts';
import { createRange, defaultRangesFolder } from '../../core/workspace/create-range.ts';
import {
  draftsIdSchema,
  draftsSchema,
  keepDrafts,
  readDrafts,
} from '../../core/workspace/drafts.ts';
import { findRangeFolder, listFiles, MOST_LISTED } from '../../core/workspace/range-folder.ts';
import { readTextFile, saveTextFile } from '../../core/workspace/text-file.ts';
import { watchFiles } from '../../core/workspace/watch-files.ts';
import { procedure, stream } from './procedure.ts';

const path = z.string().min(1).max(4096);
const inFolder = z.object({ folder: path });
const oneFile = inFolder.extend({ file: path });

export const workspace = {
  /** Finds the range at a path, with any work left unsaved on it. Writes nothing. */
  open: procedure
    .input(z.object({ path, lastKept: draftsIdSchema.optional() }))
    .handler(async ({ input }) => {
      const found = await findRangeFolder(input.path);
      const { id, files } = await readDrafts(found.definition, input.lastKept);
      return { ...found, drafts: files, draftsId: id };
    }),

  /** The folder's files, and the custom goal types among them. */
  list: procedure.input(inFolder).handler(async ({ input: { folder } }) => ({
    ...(await listFiles(folder)),
    goalTypes: await customGoalTypes(folder),
  })),

  /** What can be played in the range at a path. */
  challenges: procedure.input(z.object({ path })).handler(async ({ input }) => {
    const { challenges } = await loadRange(input.path);
    return challenges.map(({ id, prompt, goals }) => ({ id, prompt, goals: goals.length }));
  }),

  read: procedure.input(oneFile).handler(({ input }) => readTextFile(input.folder, input.file)),

  /** Fails with `changed-on-disk` unless the file still has the digest `base`. */
  save: procedure
    .input(oneFile.extend({ text: z.string(), base: z.string().nullable() }))
    .handler(({ input }) => saveTextFile(input.folder, input.file, input.text, input.base)),

  keepDrafts: procedure
    .input(
      z.object({
        definition: path,
        drafts: draftsSchema,
        id: draftsIdSchema.optional(),
        replaces: z.array(draftsIdSchema).max(10_000).optional(),
      }),
    )
    .handler(({ input }) => keepDrafts(input.definition, input.drafts, input)),

  /** Names the files that may have changed: all of them at first, then those that have. */
  watch: procedure
    .input(inFolder.extend({ files: z.array(path).max(MOST_LISTED) }))
    .handler(({ input, signal }) => stream(watchFiles(input.folder, input.files, signal))),

  /** The recipes that a range in this folder can name. */
  recipes: procedure.input(inFolder).handler(({ input }) => listRecipes(input.folder)),

  /** Where new ranges go unless the user says otherwise. */
  defaultParent: procedure.handler(() => defaultRangesFolder()),

  /** Makes a new folder of files, and returns its path. */
  create: procedure
    .input(z.object({ parent: path, name: path, files: z.record(path, z.string()) }))
    .handler(({ input }) => createRange(input.parent, input.name, input.files)),
};

import { relative } from 'node:path';
import { z } from 'zod';
import { copyToRangesFolder } from '../../core/build/copy-example.ts';
import { currentProof } from '../../core/build/current-proof.ts';
import { listRecipes, ownRecipeFailures } from '../../core/build/recipe-library.ts';
import { generateRange } from '../../core/model/path/generate.ts';
import { customGoalTypes, loadRange } from '../../core/storage/range/load.ts';
import { shippedSteps, stepLibrary } from '../../core/storage/range/steps.ts';
import { filesMentioning } from '../../core/storage/workspace/addressed-files.ts';
import { createRange, suggestPlace } from '../../core/storage/workspace/create-range.ts';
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

  /** The folder's files, its custom goal types, the steps that it can use, and what it cannot. */
  list: procedure.input(inFolder).handler(async ({ input: { folder } }) => {
    const { steps, failures } = await stepLibrary(folder);
    const flaws = [...(await ownRecipeFailures(folder)), ...failures].map(
      ({ code, message, hint, details }) => ({
        code,
        message,
        hint,
        file: relative(folder, details?.file ?? folder).replaceAll('\\', '/'),
        line: details?.line ?? 1,
      }),
    );
    return { ...(await listFiles(folder)), goalTypes: await customGoalTypes(folder), steps, flaws };
  }),

  /** The proof of the range at a path, if it was built as it is now. */
  proof: procedure.input(z.object({ path })).handler(({ input }) => currentProof(input.path)),

  /** The files of a generated range. Nothing is written. */
  generate: procedure
    .input(z.object({ seed: z.number(), segments: z.number(), steps: z.number() }))
    .handler(async ({ input: { seed, ...size } }) =>
      generateRange(await shippedSteps(), seed, size),
    ),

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
  suggestPlace: procedure
    .input(z.object({ name: z.string().max(4096) }))
    .handler(({ input }) => suggestPlace(input.name)),

  /** Makes a new folder of files, and returns its path. */
  create: procedure
    .input(z.object({ parent: path, name: path, files: z.record(path, z.string()) }))
    .handler(({ input }) => createRange(input.parent, input.name, input.files)),
};

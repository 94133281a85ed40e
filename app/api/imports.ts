import { z } from 'zod';
import { createFolder } from '../../core/storage/workspace/create-range.ts';
import { readProject, writeProject } from '../../core/storage/workspace/import-project.ts';
import { namedFiles } from '../../core/storage/workspace/templates.ts';
import { procedure } from './procedure.ts';

const path = z.string().min(1).max(4096);
const source = z.object({ path, profiles: z.array(z.string().max(200)).max(100).nullable() });

export const imports = {
  /** What a Compose or containerlab file would become. Writes nothing. */
  preview: procedure
    .input(source)
    .handler(({ input }) => readProject(input.path, { profiles: input.profiles ?? undefined })),

  /** Makes the new folder `name` in `parent`, and returns its path. */
  create: procedure
    .input(source.extend({ parent: path, name: path }))
    .handler(async ({ input: { path: file, profiles, parent, name } }) => {
      const imported = await readProject(file, { profiles: profiles ?? undefined });
      const { 'range.yaml': yaml } = namedFiles({ 'range.yaml': imported.yaml }, name);
      return createFolder(parent, name, (folder) => writeProject({ ...imported, yaml }, folder));
    }),
};

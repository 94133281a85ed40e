import { realpath } from 'node:fs/promises';
import { dirname } from 'node:path';
import { StudioError } from '../../core/base/errors.ts';
import { readJson, replaceJson } from '../../core/base/files.ts';
import { shippedPath } from '../../core/base/installation.ts';
import { trustedFoldersFile } from '../../core/base/state-paths.ts';
import type { TrustedFolders } from '../../core/format/preferences.ts';
import { guestsOf } from '../../core/model/definition/guests.ts';
import type { LoadedRange } from '../../core/storage/range/load.ts';

export async function trustedFolders(): Promise<string[]> {
  const stored = (await readJson(trustedFoldersFile())) as Partial<TrustedFolders> | undefined;
  return stored?.version === 1 ? (stored.folders ?? []) : [];
}

/** Recipes, custom goals and Dockerfiles run outside any range, so the studio builds a folder only once its user has agreed. */
export async function requireTrust(
  { folder, range, challenges, studio }: LoadedRange,
  agreesNow = false,
): Promise<void> {
  const recipes = new Set(
    guestsOf(range).flatMap(({ spec }) => spec.provisioning.map(({ recipe }) => recipe)),
  );
  const modules = new Set(
    challenges.flatMap(({ goals }) =>
      goals.flatMap((goal) => (goal.type === 'custom' ? goal.name : [])),
    ),
  );
  const programs = [...recipes, ...[...modules].map((name) => `goals/${name}.ts`)];
  const dockerfiles = new Set(
    Object.values(studio.containers ?? {}).flatMap(({ build }) =>
      build ? (build.dockerfile ?? `${build.context}/Dockerfile`) : [],
    ),
  );
  const kinds = modules.size > 0 ? 'recipes and goal types' : 'recipes';
  const risks = [
    programs.length > 0 &&
      `its ${kinds} on this machine, with your permissions: ${programs.join(', ')}`,
    dockerfiles.size > 0 &&
      `its Dockerfiles outside any range, with this machine's network: ${[...dockerfiles].join(', ')}`,
  ].filter(Boolean);
  const real = await realpath(folder);
  const folders = await trustedFolders();
  const isShipped = dirname(real) === (await realpath(shippedPath('examples')));
  if (risks.length === 0 || isShipped || folders.includes(real)) return;
  if (agreesNow)
    return replaceJson(trustedFoldersFile(), {
      version: 1,
      folders: [...folders, real],
    } satisfies TrustedFolders);
  throw new StudioError(
    'folder-not-trusted',
    `Building ${folder} runs ${risks.join('. It also runs ')}.`,
    'Go on only if you trust whoever wrote them.',
  );
}

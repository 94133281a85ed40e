import { realpath } from 'node:fs/promises';
import { dirname } from 'node:path';
import { guestsOf } from '../../core/definition/guests.ts';
import type { LoadedRange } from '../../core/definition/load.ts';
import { StudioError } from '../../core/errors.ts';
import { readJson, replaceJson } from '../../core/files.ts';
import { statePath } from '../../core/folders.ts';
import { shippedPath } from '../../core/installation.ts';

const trustFile = (): string => statePath('trusted-folders.json');

export async function trustedFolders(): Promise<string[]> {
  const stored = (await readJson(trustFile())) as
    | { version?: number; folders?: string[] }
    | undefined;
  return stored?.version === 1 ? (stored.folders ?? []) : [];
}

/** Recipes and custom goals run on this machine, so the studio builds a folder only once its user has agreed. */
export async function requireTrust(
  { folder, range, challenges }: LoadedRange,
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
  const real = await realpath(folder);
  const folders = await trustedFolders();
  const isShipped = dirname(real) === (await realpath(shippedPath('examples')));
  if (programs.length === 0 || isShipped || folders.includes(real)) return;
  if (agreesNow) return replaceJson(trustFile(), { version: 1, folders: [...folders, real] });
  throw new StudioError(
    'folder-not-trusted',
    `Building ${folder} runs its ${modules.size > 0 ? 'recipes and goal types' : 'recipes'} on this machine, with your permissions: ${programs.join(', ')}.`,
    'Go on only if you trust whoever wrote them.',
  );
}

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

/** Recipes run on this machine, so the studio builds a folder only once its user has agreed. */
export async function requireTrust(
  { folder, range }: LoadedRange,
  agreesNow = false,
): Promise<void> {
  const recipes = new Set(
    guestsOf(range).flatMap(({ spec }) => spec.provisioning.map(({ recipe }) => recipe)),
  );
  const real = await realpath(folder);
  const folders = await trustedFolders();
  const isShipped = dirname(real) === (await realpath(shippedPath('examples')));
  if (recipes.size === 0 || isShipped || folders.includes(real)) return;
  if (agreesNow) return replaceJson(trustFile(), { version: 1, folders: [...folders, real] });
  throw new StudioError(
    'folder-not-trusted',
    `Building ${folder} runs its recipes on this machine, with your permissions: ${[...recipes].join(', ')}.`,
    'Go on only if you trust whoever wrote them.',
  );
}

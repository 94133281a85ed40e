import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { StudioError } from '../base/errors.ts';
import { listFolder } from '../base/files.ts';
import { shippedPath } from '../base/installation.ts';
import { setting } from '../base/settings.ts';
import { recipesCache } from '../base/state-paths.ts';
import { type Recipe, readRecipe, requireEntrypoint } from './recipe-bundle.ts';

export interface ListedRecipe extends Recipe {
  origin: 'range' | 'cache' | 'shipped';
}

export function recipeCache(): string {
  return setting('RECIPE_CACHE') ?? recipesCache();
}

/** Every bundle that a range can name. Its own folder wins, then the cache, then what we ship. */
export async function recipeFolders(
  rangeFolder: string,
): Promise<Map<string, Pick<ListedRecipe, 'folder' | 'origin'>>> {
  const places = [
    ['range', join(rangeFolder, 'recipes')],
    ['cache', recipeCache()],
    ['shipped', shippedPath('recipes')],
  ] as const;
  const found = new Map<string, Pick<ListedRecipe, 'folder' | 'origin'>>();
  for (const [origin, parent] of places) {
    for (const name of await listFolder(parent)) {
      const folder = join(parent, name);
      if (!found.has(name) && existsSync(join(folder, 'recipe.yaml')))
        found.set(name, { folder, origin });
    }
  }
  return found;
}

/** For pickers. A broken bundle is left out here, and named by the build that uses it. */
export async function listRecipes(rangeFolder: string): Promise<ListedRecipe[]> {
  const read = await Promise.allSettled(
    [...(await recipeFolders(rangeFolder)).values()].map(async ({ folder, origin }) => ({
      ...(await readRecipe(folder)),
      origin,
    })),
  );
  return read.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
}

/** Why each of a range's own recipes could not run, as far as that is quick to tell. */
export async function ownRecipeFailures(rangeFolder: string): Promise<StudioError[]> {
  const own = [...(await recipeFolders(rangeFolder)).values()].filter(
    ({ origin }) => origin === 'range',
  );
  const checked = await Promise.allSettled(
    own.map(async ({ folder }) => requireEntrypoint(await readRecipe(folder))),
  );
  return checked.flatMap((one) =>
    one.status === 'rejected' && one.reason instanceof StudioError ? one.reason : [],
  );
}

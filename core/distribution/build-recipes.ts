import { existsSync } from 'node:fs';
import { cp, mkdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { StudioError } from '../base/errors.ts';
import { listFolder } from '../base/files.ts';
import { shippedPath } from '../base/installation.ts';
import { transferPath } from '../base/state-paths.ts';
import { buildCache } from '../build/manifest.ts';
import { recipeCache } from '../build/recipe-library.ts';
import type { Manifest } from '../format/build/manifest.ts';
import { type Descriptor, invalidBuild, MEDIA } from './oci.ts';
import { ANNOTATION } from './published-build.ts';
import { digestOfRecipeIn, packRecipe, unpackRecipe } from './recipe-archive.ts';
import { saveStream } from './saved-images.ts';
import type { Transfer } from './transfer.ts';

/**
 * Not among the places where a build looks. Recipes run on this machine, and one in the recipe
 * cache would take the place of a shipped recipe of its name in every range.
 */
export function pulledRecipes(range: string): string {
  return join(buildCache(), range, 'recipes');
}

/** The digest of each recipe that the build ran, by name. */
function recipesOf({ guests }: Manifest): Map<string, string> {
  const steps = Object.values(guests).flatMap(({ recipes }) => recipes);
  return new Map(steps.map(({ name, digest }): [string, string] => [name, digest]).sort());
}

async function findBundle(places: string[], name: string, digest: string): Promise<string> {
  for (const folder of places.map((place) => join(place, name)))
    if ((await digestOfRecipeIn(folder)) === digest) return folder;
  throw new StudioError(
    'recipe-not-resolved',
    `The recipe "${name}" that the build ran is no longer here, and it travels with the build.`,
    `Put it back in recipes/${name}/ beside range.yaml.`,
  );
}

export async function stageRecipes(
  manifest: Manifest,
  rangeFolder: string,
  transfer: Transfer,
): Promise<Descriptor[]> {
  const own = join(rangeFolder, 'recipes');
  const places = [own, recipeCache(), shippedPath('recipes'), pulledRecipes(manifest.range)];
  const layers: Descriptor[] = [];
  for (const [name, recipeDigest] of recipesOf(manifest)) {
    const archive = await packRecipe(await findBundle(places, name, recipeDigest));
    const { path, digest, size } = await saveStream(archive, transferPath('recipe.tar.gz'));
    await transfer.stage(path, digest);
    const annotations = { [ANNOTATION.recipe]: name };
    layers.push({ mediaType: MEDIA.recipe, digest, size, annotations });
  }
  return layers;
}

/** Downloads and checks the build's recipes, and keeps them if the rest of the pull succeeds. */
export async function withRecipes<T>(
  manifest: Manifest,
  layers: Descriptor[],
  download: (layer: Descriptor) => Promise<string>,
  rest: () => Promise<T>,
): Promise<T> {
  const final = pulledRecipes(manifest.range);
  const next = `${final}.next`;
  const remove = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true });
  await remove(next);
  await mkdir(next, { recursive: true });
  try {
    for (const [name, digest] of recipesOf(manifest)) {
      const layer = layers.find(({ annotations }) => annotations?.[ANNOTATION.recipe] === name);
      if (!layer) throw invalidBuild(`it lacks the recipe "${name}".`);
      await unpackRecipe(await download(layer), join(next, name), digest);
    }
    const result = await rest();
    await remove(final);
    await rename(next, final);
    return result;
  } finally {
    await remove(next);
  }
}

/** Copies pulled recipes to where builds find them. Gives the names of those that differ there, and stay. */
export async function installRecipes(range: string, cache: string): Promise<string[]> {
  const differing: string[] = [];
  for (const name of await listFolder(pulledRecipes(range))) {
    const [from, to] = [join(pulledRecipes(range), name), join(cache, name)];
    if (existsSync(to)) {
      if ((await digestOfRecipeIn(to)) !== (await digestOfRecipeIn(from))) differing.push(name);
      continue;
    }
    const temporary = join(dirname(to), `.tmp-${name}`);
    await rm(temporary, { recursive: true, force: true });
    await cp(from, temporary, { recursive: true });
    await rename(temporary, to);
  }
  return differing;
}

/** A bundle holds no images, so those that it pins are kept until the user releases them. */
import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { z } from 'zod';
import { StudioError } from '../base/errors.ts';
import { listFolder, readJson, replaceJson } from '../base/files.ts';
import { sha256 } from '../base/sha256.ts';
import { holdSchema } from '../format/build/bundle.ts';
import type { Plan } from '../model/plan/types.ts';
import { buildCache } from './manifest.ts';

const holdsFolder = (): string => join(buildCache(), '.bundles');

async function readHolds(): Promise<(z.infer<typeof holdSchema> & { file: string })[]> {
  const holds = (await listFolder(holdsFolder())).map(async (name) => {
    const file = join(holdsFolder(), name);
    const { data } = holdSchema.safeParse(await readJson(file));
    return data ? [{ ...data, file }] : [];
  });
  return (await Promise.all(holds)).flat();
}

export function holdImages(bundle: string, { guests }: Plan): Promise<void> {
  const images = guests.flatMap(({ image }) => image.digest ?? []);
  const hold = { format_version: 1, folder: resolve(bundle), images };
  return replaceJson(join(holdsFolder(), `${sha256(JSON.stringify(hold))}.json`), hold);
}

/** For every bundle that was ever written to that folder. */
export async function releaseImages(bundle: string): Promise<void> {
  const holds = await readHolds();
  const released = holds.filter(({ folder }) => folder === resolve(bundle));
  if (released.length === 0) {
    const folders = [...new Set(holds.map(({ folder }) => folder))].join(', ');
    const hint = folders ? `Name where it was written: ${folders}.` : 'No bundle holds any.';
    throw new StudioError('bundle-invalid', `No images are kept for a bundle at ${bundle}.`, hint);
  }
  await Promise.all(released.map(({ file }) => rm(file)));
}

export async function bundledImages(): Promise<Set<string | null>> {
  return new Set((await readHolds()).flatMap(({ images }) => images));
}

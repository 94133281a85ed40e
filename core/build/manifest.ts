import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import { readJson, replaceJson, unlessMissing } from '../base/files.ts';
import { setting } from '../base/settings.ts';
import { buildsCache } from '../base/state-paths.ts';
import type { BuiltGuest, Manifest } from '../format/build/manifest.ts';

/** What a captured guest was made from. */
export type Provenance = Omit<BuiltGuest, 'image'>;

export function buildCache(): string {
  return setting('BUILD_CACHE') ?? buildsCache();
}

export function manifestPath(
  range: string,
  generation: 'manifest' | 'previous' | 'next' = 'manifest',
): string {
  return join(buildCache(), range, `${generation}.json`);
}

export async function readManifest(path: string): Promise<Manifest | undefined> {
  const manifest = (await readJson(path)) as Manifest | undefined;
  return manifest?.format_version === 1 && manifest.guests ? manifest : undefined;
}

/** The current build and the one before it, which is kept so that undoing an edit is instant. */
export async function readManifests(range: string): Promise<Manifest[]> {
  const found = await Promise.all([
    readManifest(manifestPath(range)),
    readManifest(manifestPath(range, 'previous')),
  ]);
  return found.filter((manifest) => manifest !== undefined);
}

function identityOf({ spec_hash, base_images, guests, containers }: Manifest): string {
  return JSON.stringify([spec_hash, base_images, guests, containers]);
}

export async function publishManifest(manifest: Manifest): Promise<void> {
  const { range } = manifest;
  const current = await readManifest(manifestPath(range));
  // Written whole before anything moves, so that a full disk leaves both earlier builds in place.
  await replaceJson(manifestPath(range, 'next'), manifest);
  if (current && identityOf(current) !== identityOf(manifest)) {
    await unlessMissing(rename(manifestPath(range), manifestPath(range, 'previous')));
  }
  await rename(manifestPath(range, 'next'), manifestPath(range));
}

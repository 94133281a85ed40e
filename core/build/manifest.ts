import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import { readJson, replaceJson, unlessMissing } from '../base/files.ts';
import { setting } from '../base/settings.ts';
import { buildsCache } from '../base/state-paths.ts';
import type { Proof } from '../format/build/proof.ts';
import type { Verification } from '../format/run/events.ts';
import type { Range } from '../model/definition/schema.ts';

/** One captured guest, and everything that it was made from. */
export interface BuiltGuest {
  /** Covers `inputs` and the base image's digest: the guest is rebuilt when it changes. */
  key: string;
  /** Covers its declarations, addresses, recipes with their values, and activity scripts. */
  inputs: string;
  base: { name: string; digest: string };
  recipes: { name: string; version: string; digest: string }[];
  /** The captured image's digest. */
  image: string;
}

export interface Manifest {
  format_version: 1;
  range: string;
  spec_hash: string;
  spec: Range;
  verified_at: string;
  /** The digest of each guest's base, captured or not, when it was verified. */
  base_images: Record<string, string>;
  guests: Record<string, BuiltGuest>;
  /** The guests that ran as VMs. Absent when none did. */
  vms?: string[];
  /** Covers `containers` of range.studio.yaml, with its files and Dockerfiles. Absent with none. */
  containers?: string;
  verification: Verification[];
  /** Absent when the range had no checks, or they were never run. */
  proof?: Proof;
  /** Set by `pull`. Such a build boots the images that came with it, whatever the catalog holds. */
  pulled?: { reference: string; from: string };
}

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

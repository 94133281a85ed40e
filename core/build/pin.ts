import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { StudioError } from '../base/errors.ts';
import { replaceFile } from '../base/files.ts';
import type { Manifest } from '../format/build/manifest.ts';
import { readDefinitionText } from '../storage/range/load.ts';
import { readManifests } from './manifest.ts';

/** One line, `name@sha256:…`. It travels with the definition, and so vouches for the build. */
export const PIN_FILE = 'range.pin';

export async function readPin(folder: string): Promise<string | undefined> {
  const path = join(folder, PIN_FILE);
  if (!existsSync(path)) return undefined;
  const pin = (await readDefinitionText(path)).trim();
  if (/^[^@\s]+@sha256:[0-9a-f]{64}$/.test(pin)) return pin;
  throw new StudioError(
    'pin-invalid',
    `${path} does not hold one NAME@sha256:… reference.`,
    'Correct it, or pass --pin to write it again.',
  );
}

export function writePin(folder: string, reference: string): Promise<void> {
  return replaceFile(join(folder, PIN_FILE), `${reference}\n`);
}

/** The builds that a range's folder may use: its own, and a pulled one unless it pins another. */
export async function allowedManifests(range: string, folder: string): Promise<Manifest[]> {
  const manifests = await readManifests(range);
  const pin = manifests.some(({ pulled }) => pulled) ? await readPin(folder) : undefined;
  return manifests.filter(({ pulled }) => !pin || !pulled || pulled.reference === pin);
}

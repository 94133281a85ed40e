import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readDefinitionText } from '../definition/load.ts';
import { StudioError } from '../errors.ts';
import { replaceFile } from '../files.ts';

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

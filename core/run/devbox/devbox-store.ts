import { readFile, rm } from 'node:fs/promises';
import { StudioError } from '../../base/errors.ts';
import { listFolder, replaceJson, unlessMissing } from '../../base/files.ts';
import { devboxesFolder, devboxPath } from '../../base/state-paths.ts';
import { decodeUnicode } from '../../base/unicode.ts';
import { DEVBOX_NAME, type Devbox, devboxSchema } from '../../format/machines.ts';

export const DEFAULT_DEVBOX = 'default';

/** A name becomes a folder, so it is checked before anything is read, saved or deleted by it. */
function checked(name: string): string {
  if (DEVBOX_NAME.test(name)) return name;
  throw new StudioError(
    'devbox-name-invalid',
    `"${name}" cannot name a devbox.`,
    'Use at most 24 lowercase letters, digits and "-", starting with a letter or digit.',
  );
}

/** Its name as a remote engine. */
export function remoteNameOf(name: string): string {
  return name === DEFAULT_DEVBOX ? 'devbox' : `devbox-${name}`;
}

/** Its name for ssh. */
export function hostOf(name: string): string {
  return `range-studio-${remoteNameOf(name)}`;
}

export function addressOf(name: string): string {
  return `ssh://${hostOf(name)}`;
}

/** The verb as it is typed for this devbox. */
export function commandFor(name: string, verb: string): string {
  return `range-studio devbox ${verb}${name === DEFAULT_DEVBOX ? '' : ` --name ${name}`}`;
}

export async function readDevbox(name: string): Promise<Devbox | undefined> {
  const path = devboxPath(checked(name), 'devbox.json');
  const bytes = await unlessMissing(readFile(path));
  try {
    return bytes && devboxSchema.parse(JSON.parse(decodeUnicode(bytes)));
  } catch {
    throw new StudioError(
      'devbox-unreadable',
      `${path} is damaged, or was written by a newer Range Studio.`,
      'Update Range Studio. Else delete what is named range-studio-devbox-… in AWS, and then that folder.',
    );
  }
}

export async function requireDevbox(name: string): Promise<Devbox> {
  const devbox = await readDevbox(name);
  if (devbox) return devbox;
  const others = await listFolder(devboxesFolder());
  const hint = others.length > 0 ? ` You have: ${others.join(', ')}.` : '';
  throw new StudioError(
    'devbox-not-found',
    `There is no devbox "${name}".`,
    `Create it with \`${commandFor(name, 'up')}\`.${hint}`,
  );
}

export function saveDevbox(devbox: Devbox): Promise<void> {
  return replaceJson(devboxPath(checked(devbox.name), 'devbox.json'), devbox);
}

export function deleteDevbox(name: string): Promise<void> {
  return rm(devboxPath(checked(name)), { recursive: true, force: true });
}

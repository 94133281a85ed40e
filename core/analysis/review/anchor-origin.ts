/** Whether a key or a binding came with the evidence that it is to anchor. */
import { realpath } from 'node:fs/promises';
import { dirname, join, resolve, sep } from 'node:path';
import { readAtMost, unlessMissing } from '../../base/files.ts';
import { LIMITS } from '../../format/record/limits.ts';
import { BUNDLE_FILE } from '../../format/vault/file-names.ts';
import type { KeyOrigin, VaultAnchors } from '../../verify/vault/report.ts';

/** A key, with what is known of where it came from. */
export interface GivenKey extends VaultAnchors {
  /** The file that `publicKey` was read from. */
  publicKeyFile?: string;
  /** The reviewer says that the key is the signer's. Naming it on the command line says so too. */
  keyConfirmed?: boolean;
  /** The reviewer says that the seal digests or the entry's hash came by another route. */
  digestsConfirmed?: boolean;
}

// A pipe has no real path, and is inside nothing.
const realOf = (path: string): Promise<string | undefined> => unlessMissing(realpath(path));

export async function isInside(file: string | undefined, folder: string): Promise<boolean> {
  if (file === undefined) return false;
  if (resolve(file).startsWith(resolve(folder) + sep)) return true;
  const [realFile, realFolder] = await Promise.all([realOf(file), realOf(folder)]);
  return Boolean(realFolder && realFile?.startsWith(realFolder + sep));
}

async function liesInCopyOf(file: string, vault: string): Promise<boolean> {
  const bundleIn = (folder: string): Promise<Buffer | undefined> =>
    readAtMost(join(folder, BUNDLE_FILE), LIMITS.bindingBytes).catch(() => undefined);
  const beside = await bundleIn(dirname((await realOf(file)) ?? file));
  return Boolean(beside && (await bundleIn(vault))?.equals(beside));
}

/** `opened` is the folder that the reviewer named, which may hold more than this vault. */
export async function keyOriginOf(
  { publicKeyFile: file, keyConfirmed }: GivenKey,
  vault: string,
  opened: string = vault,
): Promise<KeyOrigin> {
  const cameWithIt =
    file !== undefined &&
    ((await isInside(file, vault)) ||
      (await isInside(file, opened)) ||
      (await liesInCopyOf(file, vault)));
  if (cameWithIt) return 'inside';
  return keyConfirmed ? 'outside' : 'unknown';
}

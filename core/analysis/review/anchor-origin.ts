/** Whether a key or a binding came with the evidence that it is to anchor. */
import { realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isInside, readAtMost, unlessMissing } from '../../base/files.ts';
import { LIMITS } from '../../format/record/limits.ts';
import { BUNDLE_FILE } from '../../format/vault/file-names.ts';
import { trustedTimestampRoots } from '../../storage/keys/timestamps.ts';
import type { Anchors, Origin } from '../../verify/inputs.ts';
import type { TimestampTrust } from '../../verify/timestamp/timestamp.ts';

export interface GivenRoots {
  /** As PEM text, for this evidence, which must then have a timestamp that leads to one of them. */
  timestampRoots?: string;
}

/** With none given, those that the user trusts for all evidence. */
export async function timestampTrust({ timestampRoots }: GivenRoots): Promise<TimestampTrust> {
  if (timestampRoots !== undefined) return { timestampRoots, requiresTimestamp: true };
  return { timestampRoots: await trustedTimestampRoots() };
}

/** A key, with what is known of where it came from. */
export interface GivenKey extends Pick<Anchors, 'publicKey' | 'head'>, GivenRoots {
  /** The file that `publicKey` was read from. */
  publicKeyFile?: string;
  /** The reviewer says that the key is the signer's. Naming it on the command line says so too. */
  keyConfirmed?: boolean;
  /** The reviewer says that the seal digests or the entry's hash came by another route. */
  digestsConfirmed?: boolean;
}

export const originOf = (isConfirmed?: boolean): Origin => (isConfirmed ? 'outside' : 'unknown');

// A pipe has no real path, and is inside nothing.
const realOf = (path: string): Promise<string | undefined> => unlessMissing(realpath(path));

/** By its path as given, or where its links lead. */
export async function liesIn(folder: string, file: string | undefined): Promise<boolean> {
  if (file === undefined) return false;
  const [realFolder, realFile] = await Promise.all([realOf(folder), realOf(file)]);
  return (
    isInside(folder, file) || Boolean(realFolder && realFile && isInside(realFolder, realFile))
  );
}

async function liesInCopyOf(file: string, vault: string): Promise<boolean> {
  const bundleIn = (folder: string): Promise<Buffer | undefined> =>
    readAtMost(join(folder, BUNDLE_FILE), LIMITS.bindingBytes).catch(() => undefined);
  const beside = await bundleIn(dirname((await realOf(file)) ?? file));
  return Boolean(beside && (await bundleIn(vault))?.equals(beside));
}

/** `opened` is the folder that the reviewer named, which may hold more than this vault. */
export async function anchorsOf(
  {
    publicKey,
    head,
    publicKeyFile: file,
    keyConfirmed,
    digestsConfirmed,
    timestampRoots,
  }: GivenKey,
  vault: string,
  opened: string = vault,
): Promise<Anchors> {
  const cameWithIt =
    file !== undefined &&
    ((await liesIn(vault, file)) ||
      (await liesIn(opened, file)) ||
      (await liesInCopyOf(file, vault)));
  const keyOrigin = cameWithIt ? 'inside' : originOf(keyConfirmed);
  const digestOrigin = originOf(digestsConfirmed);
  return {
    publicKey,
    keyOrigin,
    head,
    digestOrigin,
    ...(await timestampTrust({ timestampRoots })),
  };
}

/** This user's keys: `NAME.pub` for each that is trusted, and an encrypted `NAME.key` for their own. */

import type { KeyObject } from 'node:crypto';
import { generateKeyPairSync } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { StudioError } from '../../base/errors.ts';
import { listFolder, readAtMost, replaceFile } from '../../base/files.ts';
import { withLock } from '../../base/lock.ts';
import { keyFile, keysFolder, lockPath } from '../../base/state-paths.ts';
import { decodeUnicode } from '../../base/unicode.ts';
import { LIMITS } from '../../format/record/limits.ts';
import type { TrustedKey } from '../../verify/inputs.ts';
import {
  checkingKey,
  encryptPrivateKey,
  keyId,
  publicPem,
  readPrivateKey,
  readPublicKey,
} from './key-files.ts';

const NAME = /^[a-z0-9][a-z0-9._-]{0,63}$/;

export interface KeyEntry {
  name: string;
  id: string;
  can_sign: boolean;
  /** The file to hand to whoever will verify. */
  public_key: string;
}

/** Empty for anything that cannot be a key file. */
export async function keyText(path: string): Promise<string> {
  const bytes = (await stat(path)).isFile() && (await readAtMost(path, LIMITS.keyBytes));
  return bytes ? decodeUnicode(bytes) : '';
}

async function loadPublic(name: string): Promise<KeyObject> {
  const path = keyFile(name, 'pub');
  try {
    return readPublicKey(await keyText(path));
  } catch {
    throw new StudioError('invalid-key', `${path} is not a P-256 public key.`, 'Remove it.');
  }
}

export async function trustedKeys(): Promise<{ name: string; key: KeyObject }[]> {
  const names = (await listFolder(keysFolder())).flatMap(
    (file) => /^(.+)\.pub$/.exec(file)?.[1] ?? [],
  );
  return Promise.all(names.map(async (name) => ({ name, key: await loadPublic(name) })));
}

export function forChecking(keys: { name: string; key: KeyObject }[]): TrustedKey[] {
  return keys.map(({ name, key }) => ({ name, key: checkingKey(key) }));
}

export async function listKeys(): Promise<KeyEntry[]> {
  const files = await listFolder(keysFolder());
  return (await trustedKeys()).map(({ name, key }) => ({
    name,
    id: keyId(key),
    can_sign: files.includes(`${name}.key`),
    public_key: keyFile(name, 'pub'),
  }));
}

async function store(name: string, key: KeyObject, encrypted?: string): Promise<KeyEntry> {
  if (!NAME.test(name)) {
    const hint = 'Use at most 64 lowercase letters, digits, ".", "_" and "-".';
    throw new StudioError('invalid-name', `${JSON.stringify(name)} cannot name a key.`, hint);
  }
  return withLock(lockPath('keys'), async () => {
    const existing = (await listKeys()).find((entry) => entry.name === name);
    if (existing && existing.id !== keyId(key)) {
      const hint = 'Choose another name with --name.';
      throw new StudioError('key-exists', `There is already a key "${name}".`, hint);
    }
    if (encrypted) await replaceFile(keyFile(name, 'key'), encrypted, 0o600);
    await replaceFile(keyFile(name, 'pub'), publicPem(key));
    const can_sign = Boolean(encrypted || existing?.can_sign);
    return { name, id: keyId(key), can_sign, public_key: keyFile(name, 'pub') };
  });
}

async function storePrivate(name: string, key: KeyObject, password: string): Promise<KeyEntry> {
  if (password === '') {
    const message = 'A private key is only stored encrypted, so it needs a password.';
    throw new StudioError('password-needed', message, 'Choose one that is not empty.');
  }
  return store(name, key, await encryptPrivateKey(key, password));
}

export function generateKey(name: string, password: string): Promise<KeyEntry> {
  return storePrivate(
    name,
    generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey,
    password,
  );
}

export async function importKey(name: string, text: string, password: string): Promise<KeyEntry> {
  return storePrivate(name, await readPrivateKey(text, password), password);
}

export async function trustKey(name: string, text: string): Promise<KeyEntry> {
  return store(name, readPublicKey(text));
}

/** The name of the key to sign with: the one asked for, or the only one. */
export async function chooseSigner(wanted?: string): Promise<string> {
  const names = (await listKeys()).filter(({ can_sign }) => can_sign).map(({ name }) => name);
  const name = wanted ?? (names.length === 1 ? names[0] : undefined);
  if (name !== undefined && names.includes(name)) return name;
  const hint =
    names.length > 0
      ? `Pass --key with one of: ${names.join(', ')}.`
      : 'Make one with `range-studio keys generate`, or pass --unsigned for the verdict alone.';
  const which = wanted
    ? `no signing key "${wanted}"`
    : names.length > 0
      ? 'more than one signing key'
      : 'no signing key';
  throw new StudioError('no-signing-key', `There is ${which}.`, hint);
}

export async function unlockKey(name: string, password: string): Promise<KeyObject> {
  return readPrivateKey(await keyText(keyFile(await chooseSigner(name), 'key')), password);
}

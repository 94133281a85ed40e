/** Sealing for a window, which has no working folder and cannot ask for a password halfway. */
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { keyFile, machinePublicKeyFile, vaultsFolder } from '../base/state-paths.ts';
import { listKeys } from '../storage/keys/key-store.ts';
import { vaultKey } from '../storage/vault/machine-key.ts';
import { type SealedEval, sealEval } from './seal-eval.ts';

const MAX_NAME = 150;

async function signingKeys(): Promise<string[]> {
  return (await listKeys()).flatMap(({ name, can_sign }) => (can_sign ? name : []));
}

/** With no key of the user's, this machine's signs. The file is one that is not there yet. */
export async function sealChoices(id: string): Promise<{ keys: string[]; file: string }> {
  // An Inspect log's id is its writer's text.
  const stem = id.replace(/[^\w-]/g, '-').slice(0, MAX_NAME) || 'eval';
  for (let copy = 1; ; copy++) {
    const file = join(vaultsFolder(), `${stem}${copy > 1 ? `-${copy}` : ''}.sealed.tar.gz`);
    if (!existsSync(file)) return { keys: await signingKeys(), file };
  }
}

interface SealRequest {
  location: string;
  /** A bare name goes beside the vaults. */
  output: string;
  key?: string;
  password: string;
}

export async function sealInStudio(
  { location, output, key: wanted, password }: SealRequest,
  signal?: AbortSignal,
): Promise<SealedEval & { publicKeyFile: string }> {
  const name = wanted ?? (await signingKeys())[0];
  const { key, isMachineKey } = await vaultKey(name, async () => password);
  const file = resolve(vaultsFolder(), output.replace(/^~(?=[\\/])/, homedir));
  const sealed = await sealEval(location, { output: file, key, signal });
  const publicKeyFile = isMachineKey || !name ? machinePublicKeyFile() : keyFile(name, 'pub');
  return { ...sealed, publicKeyFile };
}

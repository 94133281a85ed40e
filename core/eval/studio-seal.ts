/** Sealing for a window, which has no working folder and cannot ask for a password halfway. */
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { keyFile, machinePublicKeyFile, vaultsFolder } from '../base/state-paths.ts';
import { listKeys } from '../storage/keys/key-store.ts';
import { timestampAuthority } from '../storage/keys/timestamps.ts';
import { vaultKey } from '../storage/vault/machine-key.ts';
import { declaredPasswords } from './declared-passwords.ts';
import { type SealEvalOptions, type SealedEval, sealEval } from './seal-eval.ts';

const MAX_NAME = 150;

async function signingKeys(): Promise<string[]> {
  return (await listKeys()).flatMap(({ name, can_sign }) => (can_sign ? name : []));
}

interface SealChoices {
  keys: string[];
  file: string;
  /** To suggest for withholding. */
  passwords: string[];
  /** The user's standing choice of authority. */
  timestamp: string | undefined;
}

/** With no key of the user's, this machine's signs. The file is one that is not there yet. */
export async function sealChoices(id: string): Promise<SealChoices> {
  // An Inspect log's id is its writer's text.
  const stem = id.replace(/[^\w-]/g, '-').slice(0, MAX_NAME) || 'eval';
  for (let copy = 1; ; copy++) {
    const file = join(vaultsFolder(), `${stem}${copy > 1 ? `-${copy}` : ''}.sealed.tar.gz`);
    if (!existsSync(file))
      return {
        keys: await signingKeys(),
        file,
        passwords: await declaredPasswords(id),
        timestamp: timestampAuthority(),
      };
  }
}

interface SealRequest extends Pick<SealEvalOptions, 'withhold' | 'timestamp'> {
  location: string;
  /** A bare name goes beside the vaults. */
  output: string;
  key?: string;
  password: string;
}

export async function sealInStudio(
  { location, output, key: wanted, password, ...more }: SealRequest,
  signal?: AbortSignal,
): Promise<SealedEval & { publicKeyFile: string }> {
  const name = wanted ?? (await signingKeys())[0];
  const { key, isMachineKey } = await vaultKey(name, async () => password);
  const file = resolve(vaultsFolder(), output.replace(/^~(?=[\\/])/, homedir));
  const sealed = await sealEval(location, { ...more, output: file, key, signal });
  const publicKeyFile = isMachineKey || !name ? machinePublicKeyFile() : keyFile(name, 'pub');
  return { ...sealed, publicKeyFile };
}

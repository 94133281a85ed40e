import type { KeyObject } from 'node:crypto';
import { machinePublicKeyFile } from '../../core/base/state-paths.ts';
import { readPrivateKey } from '../../core/storage/keys/key-files.ts';
import { listKeys } from '../../core/storage/keys/key-store.ts';
import { vaultKey } from '../../core/storage/vault/machine-key.ts';
import { progress } from '../output/print.ts';
import { keyPassword, readKeyFile } from './record-inputs.ts';

/** What `--key` names: one of the user's keys, or a file. */
export async function signingKey(wanted: string | undefined): Promise<KeyObject> {
  const own = (await listKeys()).filter(({ can_sign }) => can_sign);
  const isFile = wanted !== undefined && !own.some(({ name }) => name === wanted);
  const text = isFile ? await readKeyFile(wanted) : !wanted && process.env.COSIGN_PRIVATE_KEY;
  if (text) return readPrivateKey(text, text.includes('ENCRYPTED') ? await keyPassword() : '');
  const { key, isMachineKey } = await vaultKey(wanted, keyPassword);
  if (isMachineKey)
    progress(
      `You have no signing key, so this machine's was used. Reviewers need ${machinePublicKeyFile()}`,
    );
  return key;
}

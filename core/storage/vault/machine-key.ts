import { generateKeyPairSync, type KeyObject } from 'node:crypto';
import { StudioError } from '../../base/errors.ts';
import { replaceFile, unlessMissing } from '../../base/files.ts';
import { withLock } from '../../base/lock.ts';
import { lockPath, machinePrivateKeyFile, machinePublicKeyFile } from '../../base/state-paths.ts';
import { publicPem, readPrivateKey } from '../keys/key-files.ts';
import { chooseSigner, keyText, listKeys, unlockKey } from '../keys/key-store.ts';

async function openStored(path: string, text: string): Promise<KeyObject> {
  try {
    return await readPrivateKey(text, '');
  } catch {
    const hint =
      'Restore it from a copy, or remove it to get a new key that reviewers must trust anew.';
    throw new StudioError('invalid-key', `${path} is damaged.`, hint);
  }
}

/** Signs for someone who has no key yet. Like an SSH host key, only its file mode protects it. */
export function machineKey(): Promise<KeyObject> {
  const path = machinePrivateKeyFile();
  return withLock(lockPath('machine-key'), async () => {
    const stored = await unlessMissing(keyText(path));
    if (stored !== undefined) return openStored(path, stored);
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    await replaceFile(machinePublicKeyFile(), publicPem(privateKey));
    await replaceFile(path, privateKey.export({ type: 'pkcs8', format: 'pem' }), 0o600);
    return privateKey;
  });
}

/** The user's own key, by name if they have several. With none, this machine's. */
export async function vaultKey(
  name: string | undefined,
  password: () => Promise<string>,
): Promise<{ key: KeyObject; isMachineKey: boolean }> {
  const isMachineKey = !(await listKeys()).some(({ can_sign }) => can_sign);
  const key = isMachineKey
    ? await machineKey()
    : await unlockKey(await chooseSigner(name), await password());
  return { key, isMachineKey };
}

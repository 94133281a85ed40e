import { createPrivateKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { replaceFile, unlessMissing } from '../files.ts';
import { statePath } from '../folders.ts';
import { publicPem } from '../keys/key-files.ts';
import { withLock } from '../lock.ts';

export const machinePublicKeyPath = (): string => statePath('machine-key', 'cosign.pub');

/** Signs for someone who has no key yet. Like an SSH host key, only its file mode protects it. */
export function machineKey(): Promise<KeyObject> {
  const path = statePath('machine-key', 'private.pem');
  return withLock(statePath('locks', 'machine-key'), async () => {
    const stored = await unlessMissing(readFile(path, 'utf8'));
    if (stored) return createPrivateKey(stored);
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    await replaceFile(machinePublicKeyPath(), publicPem(privateKey));
    await replaceFile(path, privateKey.export({ type: 'pkcs8', format: 'pem' }), 0o600);
    return privateKey;
  });
}

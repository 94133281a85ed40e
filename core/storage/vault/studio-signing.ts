/** Signing for a window, which cannot ask for a password halfway. Vaults and evals share it. */
import type { KeyObject } from 'node:crypto';
import { keyFile, machinePublicKeyFile } from '../../base/state-paths.ts';
import { listKeys } from '../keys/key-store.ts';
import { timestampAuthority } from '../keys/timestamps.ts';
import type { WithholdRequest } from '../withhold/request.ts';
import { vaultKey } from './machine-key.ts';

export interface SealChoices {
  /** With no key of the user's, this machine's signs. */
  keys: string[];
  /** To suggest for withholding. */
  passwords: string[];
  /** The user's standing choice of authority. */
  timestamp: string | undefined;
}

export interface SealRequest {
  key?: string;
  password: string;
  withhold?: WithholdRequest;
  timestamp?: string;
}

async function signingKeys(): Promise<string[]> {
  return (await listKeys()).flatMap(({ name, can_sign }) => (can_sign ? name : []));
}

export async function sealChoices(passwords: string[]): Promise<SealChoices> {
  return { keys: await signingKeys(), passwords, timestamp: timestampAuthority() };
}

export async function chosenKey(
  request: SealRequest,
): Promise<{ key: KeyObject; publicKeyFile: string }> {
  const name = request.key ?? (await signingKeys())[0];
  const { key, isMachineKey } = await vaultKey(name, async () => request.password);
  const publicKeyFile = isMachineKey || !name ? machinePublicKeyFile() : keyFile(name, 'pub');
  return { key, publicKeyFile };
}

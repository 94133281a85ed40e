import { signedBytes } from '../format/receipt/envelope.ts';
import type { Platform, TrustedKey } from './inputs.ts';
import type { ReceiptReport } from './report.ts';
import { findSigner } from './vault/signature.ts';

export interface SignedReceipt {
  payload: Uint8Array;
  signatures: string[];
  /** The key inside it, which tells an unknown signer from an altered receipt and proves nothing. */
  ownKey: string;
}

export async function checkReceiptSignature(
  { payload, signatures, ownKey }: SignedReceipt,
  trustedKeys: TrustedKey[],
  { readKey }: Platform,
): Promise<Pick<ReceiptReport, 'signature' | 'signer'>> {
  const key = await readKey(ownKey).catch(() => undefined);
  const keys = [...trustedKeys, ...(key ? [{ name: null, key }] : [])];
  const found = await findSigner(signedBytes(payload), signatures, keys);
  if (!found) return { signature: 'invalid', signer: null };
  const signer = { id: found.key.id, name: found.name };
  return { signature: found.name === null ? 'unknown-signer' : 'trusted', signer };
}

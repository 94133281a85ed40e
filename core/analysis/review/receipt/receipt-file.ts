import { StudioError } from '../../../base/errors.ts';
import { readAtMost } from '../../../base/files.ts';
import type { TaskPool } from '../../../base/task-pool.ts';
import { decodeUnicode } from '../../../base/unicode.ts';
import { keyId, readPublicKey } from '../../../storage/keys/key-files.ts';
import { trustedKeys } from '../../../storage/keys/key-store.ts';
import type { GivenKey } from '../anchor-origin.ts';
import { RECEIPT_BYTES, type ReceiptCheck, verifyReceipt } from './receipt.ts';

export interface ReceiptRequest extends Pick<GivenKey, 'publicKey' | 'keyConfirmed'> {
  file: string;
  record?: string;
  /** An age identity or passphrase, for a record in an encrypted archive. */
  secret?: string;
}

export interface CheckedReceipt extends ReceiptCheck {
  /** The fingerprint of the given key, if it signed and counts for nothing until it is confirmed. */
  unconfirmed?: string;
}

export async function checkReceiptFile(
  request: ReceiptRequest,
  pool?: TaskPool,
): Promise<CheckedReceipt> {
  const { file, record, secret, publicKey, keyConfirmed } = request;
  const bytes = await readAtMost(file, RECEIPT_BYTES);
  if (!bytes) {
    throw new StudioError(
      'not-a-receipt',
      `${file} is too large to be a receipt.`,
      'Choose the file that `range-studio receipt` wrote.',
    );
  }
  const key = publicKey ? readPublicKey(publicKey) : undefined;
  const trusted = (await trustedKeys()).filter((one) => !key || keyId(one.key) === keyId(key));
  const keys = key && keyConfirmed ? [{ name: 'the key you gave', key }] : trusted;
  const check = await verifyReceipt(decodeUnicode(bytes), { keys, record, secret, pool });
  if (!key || check.signature !== 'unknown-signer') return check;
  return check.signer?.id === keyId(key)
    ? { ...check, unconfirmed: keyId(key) }
    : { ...check, isMismatch: true };
}

import { readAtMost } from '../../../base/files.ts';
import type { TaskPool } from '../../../base/task-pool.ts';
import { decodeUnicode } from '../../../base/unicode.ts';
import { keyId, readPublicKey } from '../../../storage/keys/key-files.ts';
import { trustedKeys } from '../../../storage/keys/key-store.ts';
import type { GivenKey } from '../anchor-origin.ts';
import {
  type CheckedReceipt,
  heldToKey,
  RECEIPT_BYTES,
  tooLargeForReceipt,
} from './check-receipt.ts';
import { verifyReceipt } from './receipt.ts';

export interface ReceiptRequest
  extends Pick<GivenKey, 'publicKey' | 'keyConfirmed' | 'timestampRoots'> {
  file: string;
  record?: string;
  /** An age identity or passphrase, for a record in an encrypted archive. */
  secret?: string;
}

export async function checkReceiptFile(
  request: ReceiptRequest,
  pool?: TaskPool,
): Promise<CheckedReceipt> {
  const { file, record, secret, publicKey, keyConfirmed, timestampRoots } = request;
  const bytes = await readAtMost(file, RECEIPT_BYTES);
  if (!bytes) throw tooLargeForReceipt(file);
  const key = publicKey ? readPublicKey(publicKey) : undefined;
  const trusted = (await trustedKeys()).filter((one) => !key || keyId(one.key) === keyId(key));
  const keys = key && keyConfirmed ? [{ name: 'the key you gave', key }] : trusted;
  const check = await verifyReceipt(decodeUnicode(bytes), {
    keys,
    record,
    secret,
    pool,
    timestampRoots,
  });
  return heldToKey(check, key && keyId(key));
}

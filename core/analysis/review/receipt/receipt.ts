/** Issues a receipt for a reviewed record, and checks one. */
import { type KeyObject, sign } from 'node:crypto';
import { StudioError } from '../../../base/errors.ts';
import { sha256 } from '../../../base/sha256.ts';
import { resultOf } from '../../../base/task.ts';
import type { TaskPool } from '../../../base/task-pool.ts';
import { type Envelope, PAYLOAD_TYPE, signedBytes } from '../../../format/receipt/envelope.ts';
import {
  PREDICATE_TYPE,
  RECEIPT_LIMITS,
  RULES_VERSION,
  STATEMENT_TYPE,
  type Statement,
} from '../../../format/receipt/statement.ts';
import { type ExpectedSeals, sealKey } from '../../../format/record/format.ts';
import { keyId, publicPem } from '../../../storage/keys/key-files.ts';
import { forChecking } from '../../../storage/keys/key-store.ts';
import { requestTimestamp } from '../../../storage/keys/timestamps.ts';
import { nodePlatform } from '../../../storage/platform.ts';
import { recordFailure } from '../../../verify/report.ts';
import { type GivenRoots, timestampTrust } from '../anchor-origin.ts';
import { withRecord } from '../record-within.ts';
import { reviewRecord } from '../review.ts';
import { checkReceipt, findingsOf, type Judged, type ReceiptCheck } from './check-receipt.ts';

/** A receipt vouches for seals, so the record must have them and agree with them. */
export function requireSignable({ report }: Judged): void {
  if (!report.ok) {
    const hint = 'Run `range-studio evidence verify` on it to see where.';
    throw new StudioError('record-unverified', recordFailure(report), hint);
  }
  if (report.badges.seal === 'unsealed') {
    const hint =
      'Stop its run with `range-studio down`, or run `range-studio reaper` if it crashed.';
    throw new StudioError('record-unsealed', 'This record is not sealed.', hint);
  }
}

export function signEnvelope(content: object, privateKey: KeyObject): Envelope {
  const payload = Buffer.from(JSON.stringify(content));
  const sig = sign('sha256', signedBytes(payload), privateKey).toString('base64');
  return {
    payloadType: PAYLOAD_TYPE,
    payload: payload.toString('base64'),
    signatures: [{ keyid: keyId(privateKey), sig }],
  };
}

export function issueReceipt(review: Judged, privateKey: KeyObject): Envelope {
  requireSignable(review);
  const { writers, badges } = review.report;
  const statement: Statement = {
    _type: STATEMENT_TYPE,
    predicateType: PREDICATE_TYPE,
    subject: Object.values(writers).map(({ writer, seal_digest }) => ({
      name: sealKey(writer),
      digest: { sha256: seal_digest ?? '' },
    })),
    predicate: {
      issued_at: new Date().toISOString(),
      anchored: badges.anchor === 'anchored',
      public_key: publicPem(privateKey),
      rules: RULES_VERSION,
      findings: findingsOf(review),
      limits: RECEIPT_LIMITS,
    },
  };
  return signEnvelope(statement, privateKey);
}

/** With no address, as it is. */
export async function stampReceipt(receipt: Envelope, url: string | undefined): Promise<Envelope> {
  if (url === undefined) return receipt;
  const response = await requestTimestamp(url, sha256(Buffer.from(receipt.payload, 'base64')));
  return { ...receipt, timestamp: response.toString('base64') };
}

export interface ReceiptTrust extends GivenRoots {
  keys: { name: string; key: KeyObject }[];
  /** A folder, an archive, a vault or an `s3://` prefix. */
  record?: string;
  /** An age identity or passphrase, for an encrypted archive. */
  secret?: string;
  /** From `verifierPool`, for one receipt of many. */
  pool?: TaskPool;
}

export async function verifyReceipt(text: string, trust: ReceiptTrust): Promise<ReceiptCheck> {
  const { record, secret, pool } = trust;
  const reviewOf = async (expectSeals: ExpectedSeals): Promise<Judged | undefined> =>
    record === undefined
      ? undefined
      : withRecord(
          record,
          (location) => resultOf(reviewRecord({ location, expectSeals }, undefined, pool)),
          { secret },
        );
  const keys = forChecking(trust.keys);
  return checkReceipt(text, { keys, reviewOf, ...(await timestampTrust(trust)) }, nodePlatform);
}

/** Issues a receipt for a reviewed record, and checks one. */
import { type KeyObject, sign } from 'node:crypto';
import { StudioError } from '../../../base/errors.ts';
import { parseForSchema, tryParse } from '../../../base/json.ts';
import { resultOf } from '../../../base/task.ts';
import type { TaskPool } from '../../../base/task-pool.ts';
import {
  type Envelope,
  envelopeSchema,
  PAYLOAD_TYPE,
  signedBytes,
} from '../../../format/receipt/envelope.ts';
import {
  type Findings,
  PREDICATE_TYPE,
  RECEIPT_LIMITS,
  RULES_VERSION,
  STATEMENT_TYPE,
  type Statement,
  statementSchema,
  versionSchema,
} from '../../../format/receipt/statement.ts';
import { type ExpectedSeals, sealKey } from '../../../format/record/format.ts';
import { keyId, publicPem } from '../../../storage/keys/key-files.ts';
import { forChecking } from '../../../storage/keys/key-store.ts';
import { nodePlatform } from '../../../storage/platform.ts';
import { receiptPasses } from '../../../verify/pass-rule.ts';
import { checkReceiptSignature, type SignedReceipt } from '../../../verify/receipt.ts';
import { type ReceiptReport, recordFailure } from '../../../verify/report.ts';
import { bearsOut } from '../../containment/comparison.ts';
import type { Review } from '../details.ts';
import { withRecord } from '../record-within.ts';
import { reviewRecord } from '../review.ts';

export const RECEIPT_BYTES = 64 * 2 ** 20;

type Judged = Pick<Review, 'report' | 'containment'>;

export function findingsOf({ report: { badges, coverage }, containment }: Judged): Findings {
  const sources = coverage.sources.map(({ stream, proof, period_s, start, end, uncovered }) => ({
    stream,
    proof,
    period_s,
    start,
    end,
    uncovered,
  }));
  const { unobserved } = coverage;
  return { containment, seal: badges.seal, coverage: badges.coverage, sources, unobserved };
}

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

interface OpenReceipt {
  statement: Statement;
  signed: SignedReceipt;
  seals: ExpectedSeals;
}

/** Nothing in it is checked yet. */
export function openReceipt(text: string): OpenReceipt {
  const outer = parseForSchema(text);
  const envelope = tryParse(envelopeSchema, outer);
  const payload = Buffer.from(envelope?.payload ?? '', 'base64');
  const content = parseForSchema(payload.toString());
  const statement = tryParse(statementSchema, content);
  const { predicateType: type, predicate } = tryParse(versionSchema, content) ?? {};
  const isLaterType = type !== PREDICATE_TYPE && type?.startsWith(PREDICATE_TYPE.slice(0, -1));
  if (isLaterType || (predicate?.rules ?? 1) > RULES_VERSION) {
    const message = 'This receipt is of a later version than Range Studio reads.';
    throw new StudioError('unsupported-version', message, 'Update Range Studio.');
  }
  if (envelope && statement) {
    const signatures = envelope.signatures.map(({ sig }) => sig);
    const seals = Object.fromEntries(
      statement.subject.map(({ name, digest }) => [name.split('/')[1], digest.sha256]),
    );
    return {
      statement,
      seals,
      signed: { payload, signatures, ownKey: statement.predicate.public_key },
    };
  }
  const hint = 'Name the file that `range-studio receipt` wrote, whole and unedited.';
  const why = outer === undefined ? ': it is not valid JSON' : '';
  throw new StudioError('not-a-receipt', `This is not a containment receipt${why}.`, hint);
}

export interface ReceiptCheck extends ReceiptReport {
  ok: boolean;
  issued_at: string;
  seals: ExpectedSeals;
  limits: string[];
}

export interface ReceiptTrust {
  keys: { name: string; key: KeyObject }[];
  /** A folder, an archive, a vault or an `s3://` prefix. */
  record?: string;
  /** An age identity or passphrase, for an encrypted archive. */
  secret?: string;
  /** From `verifierPool`, for one receipt of many. */
  pool?: TaskPool;
}

/** A receipt that fails is a result. Something that is no receipt, or no record, is thrown. */
export async function verifyReceipt(text: string, trust: ReceiptTrust): Promise<ReceiptCheck> {
  const { statement, signed, seals } = openReceipt(text);
  const { findings: claimed, issued_at, rules } = statement.predicate;
  const { signature, signer } = await checkReceiptSignature(
    signed,
    forChecking(trust.keys),
    nodePlatform,
  );
  let record: ReceiptCheck['record'] = 'not-given';
  let findings = signature === 'trusted' ? claimed : null;
  if (trust.record !== undefined) {
    const review = await withRecord(
      trust.record,
      (location) => resultOf(reviewRecord({ location, expectSeals: seals }, undefined, trust.pool)),
      { secret: trust.secret },
    );
    findings = review.report.ok ? findingsOf(review) : null;
    if (findings) record = bearsOut(findings, claimed, rules) ? 'matches' : 'differs';
    else record = review.report.badges.anchor === 'mismatch' ? 'other-record' : 'broken';
  }
  const report: ReceiptReport = {
    signature,
    signer,
    record,
    recomputed: record === 'matches' || record === 'differs',
    findings,
    claimed_verdict: claimed.containment.verdict,
  };
  return { ok: receiptPasses(report), ...report, issued_at, seals, limits: RECEIPT_LIMITS };
}

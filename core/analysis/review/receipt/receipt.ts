/** Issues a receipt for a reviewed record, and checks one. */
import type { KeyObject } from 'node:crypto';
import { StudioError } from '../../../base/errors.ts';
import { parseForSchema, tryParse } from '../../../base/json.ts';
import { resultOf } from '../../../base/task.ts';
import type { Envelope } from '../../../format/receipt/envelope.ts';
import { envelopeSchema } from '../../../format/receipt/envelope.ts';
import type { Findings, Statement } from '../../../format/receipt/statement.ts';
import {
  PREDICATE_TYPE,
  RECEIPT_LIMITS,
  RULES_VERSION,
  STATEMENT_TYPE,
  statementSchema,
  versionSchema,
} from '../../../format/receipt/statement.ts';
import type { ExpectedSeals } from '../../../format/record/format.ts';
import { sealKey } from '../../../format/record/format.ts';
import { keyId, publicPem, readPublicKey } from '../../../storage/keys/key-files.ts';
import { recordFailure } from '../../../verify/words/record.ts';
import { bearsOut } from '../../containment/comparison.ts';
import { withRecord } from '../record-within.ts';
import type { Review } from '../review.ts';
import { reviewRecord } from '../review.ts';
import { isSignedBy, signEnvelope } from './envelope.ts';

export const RECEIPT_BYTES = 64 * 2 ** 20;

export function findingsOf({ report: { badges, coverage }, containment }: Review): Findings {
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
export function requireSignable({ report }: Review): void {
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

export function issueReceipt(review: Review, privateKey: KeyObject): Envelope {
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

function openReceipt(text: string): { envelope: Envelope; statement: Statement } {
  const outer = parseForSchema(text);
  const envelope = tryParse(envelopeSchema, outer);
  const content = parseForSchema(Buffer.from(envelope?.payload ?? '', 'base64').toString());
  const statement = tryParse(statementSchema, content);
  const { predicateType: type, predicate } = tryParse(versionSchema, content) ?? {};
  const isLaterType = type !== PREDICATE_TYPE && type?.startsWith(PREDICATE_TYPE.slice(0, -1));
  if (isLaterType || (predicate?.rules ?? 1) > RULES_VERSION) {
    const message = 'This receipt is of a later version than Range Studio reads.';
    throw new StudioError('unsupported-version', message, 'Update Range Studio.');
  }
  if (envelope && statement) return { envelope, statement };
  const hint = 'Name the file that `range-studio receipt` wrote, whole and unedited.';
  const why = outer === undefined ? ': it is not valid JSON' : '';
  throw new StudioError('not-a-receipt', `This is not a containment receipt${why}.`, hint);
}

export interface ReceiptCheck {
  ok: boolean;
  signature: 'trusted' | 'unknown-signer' | 'invalid';
  signer: { id: string; name: string | null } | null;
  /** `differs`: the record is the one that was signed for, and gives other findings. */
  record: 'not-given' | 'matches' | 'differs' | 'other-record' | 'broken';
  /** Whether `findings` were worked out here, or are the signer's word. */
  recomputed: boolean;
  /** Null when neither a trusted signature nor the record supports any. */
  findings: Findings | null;
  claimed_verdict: Findings['containment']['verdict'];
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
}

function checkSignature(
  envelope: Envelope,
  ownKey: string,
  keys: ReceiptTrust['keys'],
): Pick<ReceiptCheck, 'signature' | 'signer'> {
  const trusted = keys.find(({ key }) => isSignedBy(envelope, key));
  if (trusted)
    return { signature: 'trusted', signer: { id: keyId(trusted.key), name: trusted.name } };
  try {
    const key = readPublicKey(ownKey);
    const signer = { id: keyId(key), name: null };
    if (isSignedBy(envelope, key)) return { signature: 'unknown-signer', signer };
  } catch {
    // A key that cannot be read signed nothing.
  }
  return { signature: 'invalid', signer: null };
}

/** A receipt that fails is a result. Something that is no receipt, or no record, is thrown. */
export async function verifyReceipt(text: string, trust: ReceiptTrust): Promise<ReceiptCheck> {
  const { envelope, statement } = openReceipt(text);
  const { public_key, findings: claimed, issued_at, rules } = statement.predicate;
  const { signature, signer } = checkSignature(envelope, public_key, trust.keys);
  const seals = Object.fromEntries(
    statement.subject.map(({ name, digest }) => [name.split('/')[1], digest.sha256]),
  );
  let record: ReceiptCheck['record'] = 'not-given';
  let findings = signature === 'trusted' ? claimed : null;
  if (trust.record !== undefined) {
    const review = await withRecord(
      trust.record,
      (location) => resultOf(reviewRecord({ location, expectSeals: seals })),
      { secret: trust.secret },
    );
    findings = review.report.ok ? findingsOf(review) : null;
    if (findings) record = bearsOut(findings, claimed, rules) ? 'matches' : 'differs';
    else record = review.report.badges.anchor === 'mismatch' ? 'other-record' : 'broken';
  }
  return {
    ok: signature === 'trusted' && (record === 'matches' || record === 'not-given'),
    signature,
    signer,
    record,
    recomputed: record === 'matches' || record === 'differs',
    findings,
    claimed_verdict: claimed.containment.verdict,
    issued_at,
    seals,
    limits: RECEIPT_LIMITS,
  };
}

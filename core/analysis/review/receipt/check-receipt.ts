/** Holds a receipt against the keys at hand, and against its record if that is given. */
import { fromBase64 } from '../../../base/bytes.ts';
import { StudioError } from '../../../base/errors.ts';
import { parseForSchema, tryParse } from '../../../base/json.ts';
import { utf8 } from '../../../base/lines.ts';
import { envelopeSchema } from '../../../format/receipt/envelope.ts';
import {
  type Findings,
  PREDICATE_TYPE,
  RECEIPT_LIMITS,
  RULES_VERSION,
  type Statement,
  statementSchema,
  versionSchema,
} from '../../../format/receipt/statement.ts';
import type { ExpectedSeals } from '../../../format/record/format.ts';
import type { HeldReceipt } from '../../../verify/eval/inputs.ts';
import type { Platform, PublicKey, TrustedKey } from '../../../verify/inputs.ts';
import { receiptPasses } from '../../../verify/pass-rule.ts';
import { checkReceiptSignature, type SignedReceipt } from '../../../verify/receipt.ts';
import type { ReceiptReport } from '../../../verify/report.ts';
import {
  checkTimestamp,
  heldToClaims,
  secondsOf,
  spanOf,
  type TimestampTrust,
} from '../../../verify/timestamp/timestamp.ts';
import { bearsOut } from '../../containment/comparison.ts';
import type { Review } from '../details.ts';

export const RECEIPT_BYTES = 64 * 2 ** 20;

export type Judged = Pick<Review, 'report' | 'containment'>;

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

interface OpenReceipt {
  statement: Statement;
  signed: SignedReceipt;
  seals: ExpectedSeals;
  response: Uint8Array | undefined;
}

/** Nothing in it is checked yet. */
function openReceipt(text: string): OpenReceipt {
  const outer = parseForSchema(text);
  const envelope = tryParse(envelopeSchema, outer);
  const payload = fromBase64(envelope?.payload ?? '');
  const content = parseForSchema(utf8.decode(payload));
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
      response: envelope.timestamp === undefined ? undefined : fromBase64(envelope.timestamp),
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

interface ReceiptInputs extends TimestampTrust {
  keys: TrustedKey[];
  /** Its record, held against these seals. */
  reviewOf?(seals: ExpectedSeals): Promise<Judged | undefined>;
}

/** A receipt that fails is a result. Something that is no receipt, or no record, is thrown. */
export async function checkReceipt(
  text: string,
  { keys, reviewOf, ...trust }: ReceiptInputs,
  platform: Platform,
): Promise<ReceiptCheck> {
  const { statement, signed, seals, response } = openReceipt(text);
  const { findings: claimed, issued_at, rules } = statement.predicate;
  const { signature, signer } = await checkReceiptSignature(signed, keys, platform);
  let record: ReceiptCheck['record'] = 'not-given';
  let findings = signature === 'trusted' ? claimed : null;
  const review = await reviewOf?.(seals);
  if (review) {
    findings = review.report.ok ? findingsOf(review) : null;
    if (findings) record = bearsOut(findings, claimed, rules) ? 'matches' : 'differs';
    else record = review.report.badges.anchor === 'mismatch' ? 'other-record' : 'broken';
  }
  const stamp = await checkTimestamp(response, platform.hash.of(signed.payload), trust);
  const ends = review ? [spanOf(review.report).end] : claimed.sources.map(({ end }) => end);
  const report: ReceiptReport = {
    signature,
    signer,
    record,
    recomputed: record === 'matches' || record === 'differs',
    findings,
    claimed_verdict: claimed.containment.verdict,
    ...(stamp && { timestamp: heldToClaims(stamp, [secondsOf(issued_at), ...ends]) }),
  };
  return { ok: receiptPasses(report), ...report, issued_at, seals, limits: RECEIPT_LIMITS };
}

export interface CheckedReceipt extends ReceiptCheck {
  /** The fingerprint of the given key, if it signed and counts for nothing until it is confirmed. */
  unconfirmed?: string;
}

/** `given` is the fingerprint of a key that the reviewer gave. */
export function heldToKey(check: ReceiptCheck, given: string | undefined): CheckedReceipt {
  if (given === undefined || check.signature !== 'unknown-signer') return check;
  return check.signer?.id === given
    ? { ...check, unconfirmed: given }
    : { ...check, isMismatch: true };
}

/** One that came in a sealed eval, which `key` signed. */
export async function heldReceipt(
  name: string,
  text: string,
  key: PublicKey,
  platform: Platform,
): Promise<HeldReceipt> {
  try {
    const { signed, seals, statement } = openReceipt(text);
    const { signature } = await checkReceiptSignature(signed, [{ name: '', key }], platform);
    const { rules, findings } = statement.predicate;
    const containment = rules === RULES_VERSION ? findings.containment.verdict : null;
    return { name, seals, isSigned: signature === 'trusted', containment };
  } catch (error) {
    if (!(error instanceof StudioError) || error.code !== 'not-a-receipt') throw error;
    return { name, seals: {}, isSigned: false, containment: null };
  }
}

export function tooLargeForReceipt(file: string): StudioError {
  const hint = 'Choose the file that `range-studio receipt` wrote.';
  return new StudioError('not-a-receipt', `${file} is too large to be a receipt.`, hint);
}

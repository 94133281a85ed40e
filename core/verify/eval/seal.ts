/** Checks the signature on a sealed eval, and that every byte of the file is what was signed. */
import { charactersOf, codesOf, fromBase64 } from '../../base/bytes.ts';
import { StudioError } from '../../base/errors.ts';
import { utf8 } from '../../base/lines.ts';
import {
  headerText,
  SEALED_TYPE,
  type SealedStatement,
  sealedStatementSchema,
} from '../../format/eval/sealed.ts';
import { HEADER_END, HEADER_START } from '../../format/eval/sealed-layout.ts';
import { envelopeSchema, PAYLOAD_TYPE, signedBytes } from '../../format/receipt/envelope.ts';
import type { Anchors, Platform, PublicKey } from '../inputs.ts';
import { checkTimestamp, heldToClaims, secondsOf } from '../timestamp/timestamp.ts';
import { findSigner, signerOf } from '../vault/signature.ts';
import type { EvalProblem } from './problems.ts';
import type { SealCheck } from './report.ts';

export interface SealedFile {
  /** Its first `MAX_HEADER_BYTES`. */
  head: Uint8Array;
  /** The SHA-256 of all from this byte on. */
  digestFrom(offset: number): Promise<string>;
}

export interface CheckedSeal {
  seal: SealCheck;
  /** The key that signed, if the contents are what it signed. Without it, nothing in them may be used. */
  key?: PublicKey;
}

interface Header {
  text: string;
  payload: Uint8Array;
  signature: string;
  statement: SealedStatement;
}

function readHeader(head: Uint8Array): Header | undefined {
  const all = charactersOf(head);
  const end = all.indexOf(HEADER_END, HEADER_START.length);
  let type: unknown;
  try {
    const envelope = envelopeSchema.parse(
      JSON.parse(all.slice(HEADER_START.length, Math.max(0, end))),
    );
    const payload = codesOf(atob(envelope.payload));
    const content = JSON.parse(utf8.decode(payload));
    type = content.predicateType;
    return {
      text: all.slice(0, end + HEADER_END.length),
      payload,
      signature: btoa(atob(envelope.signatures[0]?.sig ?? '')),
      statement: sealedStatementSchema.parse(content),
    };
  } catch {
    if (type === SEALED_TYPE || !String(type).startsWith(SEALED_TYPE.slice(0, -1)))
      return undefined;
    const message = 'This sealed eval is of a later version than Range Studio reads.';
    throw new StudioError('unsupported-version', message, 'Update Range Studio.');
  }
}

/** The key that made the signature, if the header holds that signature and nothing else. */
async function ownSigner(header: Header, { readKey }: Platform): Promise<PublicKey | undefined> {
  const { text, payload, signature: sig, statement } = header;
  const key = await readKey(statement.predicate.public_key).catch(() => undefined);
  const written = headerText({
    payloadType: PAYLOAD_TYPE,
    payload: btoa(charactersOf(payload)),
    signatures: [{ keyid: key?.id, sig }],
  });
  return text === written
    ? (await findSigner(signedBytes(payload), [sig], [{ key }]))?.key
    : undefined;
}

export async function checkSeal(
  file: SealedFile,
  { publicKey, keyOrigin = 'unknown', trustedKeys = [], ...trust }: Anchors,
  platform: Platform,
): Promise<CheckedSeal> {
  const given = publicKey === undefined ? undefined : await platform.readKey(publicKey);
  const header = readHeader(file.head);
  const key = header && (await ownSigner(header, platform));
  if (!header || !key) {
    const problems: EvalProblem[] = [
      { kind: 'signature', detail: 'Its signature does not verify.' },
    ];
    return { seal: { signer: null, anchor: 'unanchored', sealed_at: null, problems } };
  }
  const isGiven = given?.id === key.id;
  const trusted = trustedKeys.find((one) => one.key.id === key.id);
  const signer = signerOf(key, isGiven ? keyOrigin : 'inside', trusted);
  const problems: EvalProblem[] = [];
  const isIntact =
    (await file.digestFrom(header.text.length)) === header.statement.subject[0].digest.sha256;
  if (!isIntact)
    problems.push({
      kind: 'contents-altered',
      detail: 'It was changed or cut short after it was signed.',
    });
  if (given && !isGiven) {
    const detail = `It was not signed by the key given, ${given.id.slice(0, 16)}.`;
    problems.push({ kind: 'signature', detail });
  }
  const isVouched = signer.source === 'given' || signer.source === 'trusted';
  const anchor = given && !isGiven ? 'mismatch' : isVouched ? 'anchored' : 'unanchored';
  const { subject, predicate } = header.statement;
  const { sealed_at, timestamp: encoded } = predicate;
  const seal: SealCheck = { signer, anchor, sealed_at, problems };
  if (!isIntact) return { seal };
  const stamp =
    encoded === undefined
      ? undefined
      : await checkTimestamp(fromBase64(encoded), subject[0].digest.sha256, trust);
  if (stamp) seal.timestamp = heldToClaims(stamp, [secondsOf(sealed_at)]);
  return { seal, key };
}

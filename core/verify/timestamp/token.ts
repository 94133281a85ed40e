/** Reads an RFC 3161 response, and checks it with no network: so no revocation list is consulted. */
import { ObjectIdentifier, OctetString, Sequence } from 'asn1js';
import { Certificate, ExtKeyUsage, SignedData, TimeStampResp, TSTInfo } from 'pkijs';
import { fromBase64, hexOf } from '../../base/bytes.ts';
import { StudioError } from '../../base/errors.ts';
import { leadsToRoot } from './chain.ts';

export const SHA256_OID = '2.16.840.1.101.3.4.2.1';
const OID = {
  data: '1.2.840.113549.1.7.1',
  contentType: '1.2.840.113549.1.9.3',
  tstInfo: '1.2.840.113549.1.9.16.1.4',
  signingCertificate: '1.2.840.113549.1.9.16.2.12',
  signingCertificateV2: '1.2.840.113549.1.9.16.2.47',
  sha1: '1.3.14.3.2.26',
  extendedKeyUsage: '2.5.29.37',
  timeStamping: '1.3.6.1.5.5.7.3.8',
  commonName: '2.5.4.3',
};
const HASHES = new Map([
  [OID.sha1, 'SHA-1'],
  [SHA256_OID, 'SHA-256'],
  ['2.16.840.1.101.3.4.2.2', 'SHA-384'],
  ['2.16.840.1.101.3.4.2.3', 'SHA-512'],
]);
/** Granted, and granted with changes. */
const GRANTED = [0, 1];
/** Finding a path tries each pair of them. */
const MOST_CERTIFICATES = 8;

export interface Token {
  /** Unix seconds. */
  time: number;
  accuracySeconds: number;
  /** The name in its certificate, which means nothing unless it is trusted. */
  authority: string;
  nonce: bigint | undefined;
  isTrusted: boolean;
}

export function readRoots(pem: string): Certificate[] {
  try {
    const bodies = [...pem.matchAll(/-----BEGIN CERTIFICATE-----([^-]*)-----END /g)];
    const roots = bodies.map(([, body = '']) => Certificate.fromBER(fromBase64(body)));
    if (roots.length > 0) return roots;
  } catch {
    // Said below.
  }
  const hint = 'Give the authority\'s root certificate: a file with "BEGIN CERTIFICATE" in it.';
  throw new StudioError('invalid-anchor', 'The timestamp root is not a certificate.', hint);
}

function isForTimestamps({ extensions = [] }: Certificate): boolean {
  const usage = extensions.find(({ extnID }) => extnID === OID.extendedKeyUsage);
  const purposes = usage?.parsedValue instanceof ExtKeyUsage ? usage.parsedValue.keyPurposes : [];
  return usage?.critical === true && purposes.join() === OID.timeStamping;
}

function open(response: Uint8Array): { signed: SignedData; info: TSTInfo } | string {
  const { status, timeStampToken } = TimeStampResp.fromBER(Uint8Array.from(response));
  if (!GRANTED.includes(status.status) || !timeStampToken) {
    const said = status.statusStrings?.map((one) => one.getValue()).join(' ');
    return `it is a refusal to give one${said ? ` (${JSON.stringify(said.slice(0, 200))})` : ''}`;
  }
  const signed = new SignedData({ schema: timeStampToken.content });
  const [signer, another] = signed.signerInfos;
  const signedType = signer?.signedAttrs?.attributes.find(({ type }) => type === OID.contentType);
  const { eContent, eContentType } = signed.encapContentInfo;
  const isToken = eContentType === OID.tstInfo && signedType?.values[0].getValue() === OID.tstInfo;
  if (!isToken || !eContent || another) throw new TypeError('Not a token.');
  if ((signed.certificates?.length ?? 0) > MOST_CERTIFICATES)
    return `it has over ${MOST_CERTIFICATES} certificates`;
  // For a token the library wants the stamped bytes, which may be gigabytes. We compare the digest.
  signed.encapContentInfo.eContentType = OID.data;
  return { signed, info: TSTInfo.fromBER(eContent.getValue()) };
}

const partsOf = (value: unknown): unknown[] =>
  value instanceof Sequence ? value.valueBlock.value : [];

/** What is signed has the digest of the signer's certificate, so that no other with its key will do. */
async function namesItsCertificate(
  { signerInfos }: SignedData,
  signer: Certificate,
): Promise<boolean> {
  const attribute = (wanted: string): unknown =>
    signerInfos[0]?.signedAttrs?.attributes.find(({ type }) => type === wanted)?.values[0];
  const second = attribute(OID.signingCertificateV2);
  const [named] = partsOf(partsOf(second ?? attribute(OID.signingCertificate))[0]).map(partsOf);
  const digest = named?.find((part) => part instanceof OctetString);
  const [given] = partsOf(named?.[0]);
  const usual = second ? SHA256_OID : OID.sha1;
  const hash = HASHES.get(given instanceof ObjectIdentifier ? given.getValue() : usual);
  if (!digest || !hash) return false;
  const actual = await crypto.subtle.digest(hash, signer.toSchema().toBER());
  return hexOf(new Uint8Array(actual)) === hexOf(digest.valueBlock.valueHexView);
}

/** The token, or why it is none for this digest. */
export async function readToken(
  response: Uint8Array,
  digest: string,
  roots: Certificate[],
): Promise<Token | string> {
  let opened: ReturnType<typeof open>;
  try {
    opened = open(response);
  } catch {
    return 'it is not an RFC 3161 response';
  }
  if (typeof opened === 'string') return opened;
  const { signed, info } = opened;
  const checked = await signed.verify({ signer: 0, extendedMode: true }).catch(() => undefined);
  const signer = checked?.signatureVerified ? checked.signerCertificate : undefined;
  if (!signer) return "it does not have its authority's signature";
  if (!isForTimestamps(signer)) return 'its certificate is not one for timestamps';
  if (!(await namesItsCertificate(signed, signer))) return 'it does not name its certificate';
  const { hashAlgorithm, hashedMessage } = info.messageImprint;
  if (
    hashAlgorithm.algorithmId !== SHA256_OID ||
    hexOf(hashedMessage.valueBlock.valueHexView) !== digest
  )
    return 'it was made for something else';
  const { seconds = 0, millis = 0, micros = 0 } = info.accuracy ?? {};
  const sent = (signed.certificates ?? []).filter((one) => one instanceof Certificate);
  const name = signer.subject.typesAndValues.find(({ type }) => type === OID.commonName);
  return {
    time: info.genTime.getTime() / 1000,
    accuracySeconds: Math.max(0, seconds + millis / 1e3 + micros / 1e6),
    authority: String(name?.value.valueBlock.value ?? 'an authority with no name').slice(0, 200),
    nonce: info.nonce?.toBigInt(),
    isTrusted: await leadsToRoot(signer, { sent, roots, checkDate: info.genTime }),
  };
}

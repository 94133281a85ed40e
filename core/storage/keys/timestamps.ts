/** Asks an RFC 3161 authority for a timestamp. It is sent a digest and a nonce, and nothing else. */
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { certificatesIn } from '../../base/certificates.ts';
import { StudioError } from '../../base/errors.ts';
import { streamAtMost } from '../../base/files.ts';
import { setting } from '../../base/settings.ts';
import { timestampRootsFile } from '../../base/state-paths.ts';
import { CLOCK_SLACK_SECONDS, MAX_TIMESTAMP_BYTES } from '../../format/timestamp.ts';

const TIMEOUT_SECONDS = 20;

/** The one that was named, or the user's standing choice. With neither, nothing is stamped. */
export function timestampAuthority(named?: string): string | undefined {
  const url = named ?? setting('TIMESTAMP_URL');
  if (url === undefined || (/^https?:\/\//i.test(url) && URL.canParse(url))) return url;
  const hint = "Give an RFC 3161 authority's address, starting with https:// or http://.";
  throw new StudioError('invalid-input', 'The timestamp address is not a web address.', hint);
}

export async function trustedTimestampRoots(): Promise<string | undefined> {
  const named = setting('TIMESTAMP_ROOTS');
  const file = named ?? timestampRootsFile();
  if (existsSync(file)) return (await certificatesIn(file, 'invalid-setting')).join('');
  if (named === undefined) return undefined;
  const message = `RANGE_STUDIO_TIMESTAMP_ROOTS names ${named}, which does not exist.`;
  throw new StudioError('invalid-setting', message, 'Name a file of certificates, or unset it.');
}

async function post(url: URL, query: ArrayBuffer): Promise<Buffer> {
  const headers = new Headers({ 'content-type': 'application/timestamp-query' });
  if (url.username) {
    const login = decodeURIComponent(`${url.username}:${url.password}`);
    headers.set('authorization', `Basic ${Buffer.from(login).toString('base64')}`);
  }
  const response = await fetch(url.origin + url.pathname + url.search, {
    method: 'POST',
    headers,
    body: query,
    redirect: 'manual',
    signal: AbortSignal.timeout(TIMEOUT_SECONDS * 1000),
  });
  const bytes = response.body && (await streamAtMost(response.body, MAX_TIMESTAMP_BYTES));
  if (!response.ok) throw new Error(`it answered with HTTP status ${response.status}`);
  if (!bytes) throw new Error(`its answer is empty, or over ${MAX_TIMESTAMP_BYTES} bytes`);
  return bytes;
}

async function ask(url: URL, digest: string): Promise<Buffer> {
  const { Integer, OctetString } = await import('asn1js');
  const { AlgorithmIdentifier, MessageImprint, TimeStampReq } = await import('pkijs');
  const { readToken, SHA256_OID } = await import('../../verify/timestamp/token.ts');
  const nonce = randomBytes(8).readBigUInt64BE();
  const messageImprint = new MessageImprint({
    hashAlgorithm: new AlgorithmIdentifier({ algorithmId: SHA256_OID }),
    hashedMessage: new OctetString({ valueHex: Buffer.from(digest, 'hex') }),
  });
  const query = new TimeStampReq({
    version: 1,
    messageImprint,
    certReq: true,
    nonce: Integer.fromBigInt(nonce),
  });
  const asked = Date.now() / 1000;
  const response = await post(url, query.toSchema().toBER());
  const token = await readToken(response, digest, []);
  if (typeof token === 'string') throw new Error(`its answer is no use, as ${token}`);
  if (token.nonce !== nonce) throw new Error('its answer is to another request');
  // A reviewer would refuse the evidence, or call its plan late.
  const apart = Math.max(asked - token.time, token.time - Date.now() / 1000);
  if (apart > token.accuracySeconds + CLOCK_SLACK_SECONDS)
    throw new Error(`its clock and this machine's are ${Math.round(apart)} s apart`);
  return response;
}

export async function requestTimestamp(address: string, digest: string): Promise<Buffer> {
  const url = new URL(address);
  // Loaded late, as every verification loads this file and TLS is slow to.
  const tls = await import('../../base/authorities.ts');
  if (url.protocol === 'https:') await tls.trustAuthorities();
  try {
    return await ask(url, digest);
  } catch (error) {
    const isLate = error instanceof Error && error.name === 'TimeoutError';
    const cause = (error as Error).cause ?? error;
    const why = isLate
      ? `it did not answer in ${TIMEOUT_SECONDS} s`
      : tls.certificateComplaint(cause);
    throw new StudioError(
      'timestamp-failed',
      `The authority at ${url.origin} gave no timestamp: ${why}. Nothing was written or changed.`,
      tls.untrustedHint(cause) ??
        "Check the address and this machine's clock, and try again. Or go on without a timestamp.",
      { cause: error },
    );
  }
}

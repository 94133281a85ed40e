import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { ErrorCode } from '../../core/base/error-codes.ts';
import { StudioError } from '../../core/base/errors.ts';
import { sha256 } from '../../core/base/sha256.ts';

// Any port, so that a tunnel may use another. Any other name may be DNS rebinding.
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;

function refusal(code: ErrorCode, message: string): StudioError {
  return new StudioError(code, message, 'Open the whole address that Range Studio printed.');
}

export function isSameSecret(given: string | null, secret: string): boolean {
  const digest = (text: string): Buffer => Buffer.from(sha256(text));
  return timingSafeEqual(digest(given ?? ''), digest(secret));
}

/** The request's URL, once it is known to be addressed to loopback and not sent by another site. */
export function checkedUrl({ headers, url = '' }: IncomingMessage): URL {
  const { host = '', origin } = headers;
  if (!LOOPBACK_HOST.test(host) || !url.startsWith('/')) {
    throw refusal('host-refused', 'Range Studio answers only to 127.0.0.1 and localhost.');
  }
  if (origin !== undefined && origin !== `http://${host}`) {
    throw refusal('origin-refused', 'Range Studio answers only to its own pages.');
  }
  return new URL(`http://127.0.0.1${url}`);
}

/** The token is never a cookie: a browser would send that to every other port of this machine. */
export function checkToken(url: URL, token: string): void {
  if (isSameSecret(url.searchParams.get('token'), token)) return;
  throw refusal('token-refused', 'The token is missing, or belongs to an earlier start.');
}

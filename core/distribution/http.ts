import { type IncomingMessage, request as plainRequest } from 'node:http';
import { request as tlsRequest } from 'node:https';
import { pipeline, type Readable } from 'node:stream';
import { certificateComplaint, trustAuthorities, untrustedHint } from '../base/authorities.ts';
import { errnoOf, StudioError } from '../base/errors.ts';

/** A registry may take this long to commit a large blob. */
const SILENCE_MS = 120_000;
const MAX_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
/** Statuses after which the same request may yet succeed. */
export const TRANSIENT = new Set([408, 429, 500, 502, 503, 504]);

export interface HttpRequest {
  method?: string;
  headers?: Record<string, string | number>;
  /** Sent to the first URL's origin only, and never to where that redirects. */
  authorization?: string;
  body?: Buffer | (() => Readable);
  /** The body holds a credential, so a redirect to another origin is given back unfollowed. */
  isBodySecret?: boolean;
  signal?: AbortSignal;
}

export function unreachable(host: string, error: unknown): StudioError {
  const code = errnoOf(error) ?? '';
  const message = `The registry ${host} cannot be reached: ${certificateComplaint(error).trim() || code}`;
  const untrusted = untrustedHint(error);
  if (untrusted) return new StudioError('registry-untrusted', message, untrusted);
  if (/EPROTO|ERR_SSL/.test(code)) {
    const hint = 'If it serves plain HTTP, start its location with http://.';
    return new StudioError('registry-untrusted', `The registry ${host} does not speak TLS.`, hint);
  }
  const hint = 'Check the location and your connection, and run it again: the transfer resumes.';
  return new StudioError('registry-unreachable', message, hint, { cause: error });
}

function sendOnce(url: URL, options: HttpRequest): Promise<IncomingMessage> {
  const { method, authorization, body, signal } = options;
  const headers = {
    'user-agent': 'range-studio',
    ...options.headers,
    ...(authorization && { authorization }),
  };
  return new Promise((resolve, reject) => {
    const start = url.protocol === 'https:' ? tlsRequest : plainRequest;
    const request = start(url, { method, headers, signal, timeout: SILENCE_MS }, resolve);
    request.on('timeout', () => request.destroy(new Error('it stopped answering')));
    request.on('error', (error) => reject(signal?.reason ?? unreachable(url.host, error)));
    if (typeof body === 'function') pipeline(body(), request, () => {});
    else request.end(body);
  });
}

/** A URL that a server named. One that would give up TLS is refused. */
export function nextUrl(location: string | undefined, from: URL): URL {
  const url = location && URL.canParse(location, from.href) ? new URL(location, from) : undefined;
  if (url?.protocol === 'https:' || url?.protocol === from.protocol) return url;
  throw new StudioError(
    'registry-refused',
    `The registry ${from.host} points to ${url ? `${url.protocol}//${url.host}, which is not HTTPS` : 'no address'}.`,
    'If it is behind a proxy, have that pass on X-Forwarded-Proto.',
  );
}

/** The caller reads or discards the answer's body. */
export async function send(
  first: URL,
  options: HttpRequest,
): Promise<{ url: URL; response: IncomingMessage }> {
  let url = first;
  for (let redirects = 0; ; redirects++) {
    const authorization = url.origin === first.origin ? options.authorization : undefined;
    if (url.protocol === 'https:') await trustAuthorities();
    const response = await sendOnce(url, { ...options, authorization });
    if (!REDIRECTS.has(response.statusCode ?? 0) || redirects === MAX_REDIRECTS)
      return { url, response };
    const { location = '' } = response.headers;
    const isElsewhere =
      URL.canParse(location, url.href) && new URL(location, url).origin !== first.origin;
    if (options.isBodySecret && isElsewhere) return { url, response };
    response.destroy();
    url = nextUrl(location, url);
  }
}

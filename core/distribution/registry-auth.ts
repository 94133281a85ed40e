import { StudioError } from '../base/errors.ts';
import { streamAtMost } from '../base/files.ts';
import { type Credentials, storedCredentials } from './credentials.ts';
import { type HttpRequest, nextUrl, send, TRANSIENT, unreachable } from './http.ts';

const MAX_TOKEN_BYTES = 2 ** 20;

export function denied(host: string, detail: string): StudioError {
  return new StudioError(
    'registry-denied',
    `The registry ${host} refused access: ${detail}`,
    `Run \`docker login ${host}\` as a user who may use that repository.`,
  );
}

function basic(credentials: Credentials | undefined): string | undefined {
  if (!credentials || !('username' in credentials)) return undefined;
  return `Basic ${Buffer.from(`${credentials.username}:${credentials.password}`).toString('base64')}`;
}

async function fetchToken(
  origin: URL,
  realm: URL,
  query: { scope: string; service?: string },
  credentials: Credentials | undefined,
  signal: AbortSignal | undefined,
): Promise<string> {
  let request: HttpRequest = { authorization: basic(credentials) };
  if (credentials && 'identityToken' in credentials) {
    const grant = { grant_type: 'refresh_token', refresh_token: credentials.identityToken };
    const form = new URLSearchParams({ ...query, ...grant, client_id: 'range-studio' });
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    request = { method: 'POST', headers, body: Buffer.from(form.toString()), isBodySecret: true };
  } else {
    // A form lists its scopes in one field, and a query repeats the field.
    for (const scope of query.scope.split(' ')) realm.searchParams.append('scope', scope);
    if (query.service) realm.searchParams.set('service', query.service);
  }
  const { response } = await send(realm, { ...request, signal });
  const body = await streamAtMost(response, MAX_TOKEN_BYTES).catch((error: unknown) => {
    throw signal?.reason ?? unreachable(realm.host, error);
  });
  if (TRANSIENT.has(response.statusCode ?? 0))
    throw unreachable(realm.host, `HTTP ${response.statusCode} while asking for a token.`);
  try {
    const answer = JSON.parse(String(body));
    const token: unknown = answer.token || answer.access_token;
    if (typeof token === 'string' && /^[!-~]+$/.test(token)) return `Bearer ${token}`;
  } catch {
    // Reported below, by its status.
  }
  throw denied(origin.host, `${realm.host} gave no token (HTTP ${response.statusCode}).`);
}

/** The Authorization header that meets a registry's Basic or Bearer challenge. */
export async function answerChallenge(
  origin: URL,
  challenge: string,
  scope: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const credentials = await storedCredentials(origin.host);
  if (!/(^|,\s*)bearer\s/i.test(challenge)) return basic(credentials);
  const parameter = (name: string): string | undefined =>
    new RegExp(`[\\s,]${name}=(?:"([^"]*)"|([^\\s,]+))`, 'i')
      .exec(challenge.slice(challenge.search(/bearer\s/i)))
      ?.slice(1)
      .find(Boolean);
  const service = parameter('service');
  // A registry may know the repository by another name, as behind a proxy that rewrites paths.
  const scopes = new Set([scope, ...(parameter('scope')?.split(' ') ?? [])]);
  const query = { scope: [...scopes].join(' '), ...(service && { service }) };
  return fetchToken(origin, nextUrl(parameter('realm'), origin), query, credentials, signal);
}

import type { IncomingMessage } from 'node:http';
import { z } from 'zod';
import { StudioError } from '../base/errors.ts';
import { streamAtMost } from '../base/files.ts';
import { parseForSchema, tryParse } from '../base/json.ts';
import { type HttpRequest, nextUrl, send, TRANSIENT, unreachable } from './http.ts';
import { invalidBuild, MAX_JSON_BYTES, MAX_MANIFEST_BYTES, MEDIA } from './oci.ts';
import { answerChallenge, denied } from './registry-auth.ts';
import type { Store } from './store.ts';

const MAX_ERROR_BYTES = 2 ** 16;
const MAX_TAG_PAGES = 200;

const errorsSchema = z.object({
  errors: z.array(z.object({ code: z.string(), message: z.string().optional() })).min(1),
});
const tagsSchema = z.object({ tags: z.array(z.string()).nullish() });

export interface RegistrySetup {
  location: string;
  origin: URL;
  repository: string;
  signal: AbortSignal | undefined;
}

async function refusal(
  host: string,
  doing: string,
  response: IncomingMessage,
): Promise<StudioError> {
  const status = response.statusCode ?? 0;
  const body = await streamAtMost(response, MAX_ERROR_BYTES).catch(() => undefined);
  const [error] = tryParse(errorsSchema, parseForSchema(String(body)))?.errors ?? [];
  const said = error ? `${error.code}: ${error.message}`.slice(0, 300) : response.statusMessage;
  const detail = `HTTP ${status} while ${doing} (${said}).`;
  if (status === 401 || status === 403) return denied(host, detail);
  if (TRANSIENT.has(status)) return unreachable(host, detail);
  return new StudioError(
    'registry-refused',
    `The registry ${host} answered ${detail}`,
    'Check that the repository exists, and that the registry takes OCI indexes and artifacts.',
  );
}

/** One repository of a registry that follows the OCI distribution specification. */
export function registryStore({ location, repository, signal, ...setup }: RegistrySetup): Store {
  const isHub = setup.origin.host === 'docker.io';
  const origin = isHub ? new URL('https://registry-1.docker.io') : setup.origin;
  const at = (path: string): URL => new URL(`/v2/${repository}/${path}`, origin);
  let actions = 'pull';
  let authorization: string | undefined;

  /** Gives an answer with one of the wanted statuses. A token that has expired is renewed. */
  async function call(doing: string, url: URL, wanted: number[], request: HttpRequest = {}) {
    const isOwn = (other: URL): boolean => other.origin === origin.origin;
    const attempt = () =>
      send(url, { ...request, signal, authorization: isOwn(url) ? authorization : undefined });
    let answer = await attempt();
    // Only the registry itself may ask for its credentials, and not a host that it redirects to.
    if (answer.response.statusCode === 401 && isOwn(answer.url)) {
      const challenge = answer.response.headers['www-authenticate'] ?? '';
      answer.response.destroy();
      const scope = `repository:${repository}:${actions}`;
      authorization = await answerChallenge(origin, challenge, scope, signal);
      answer = await attempt();
    }
    if (wanted.includes(answer.response.statusCode ?? 0)) return answer;
    throw await refusal(origin.host, doing, answer.response);
  }

  function read(response: IncomingMessage, limit: number): Promise<Buffer | undefined> {
    return streamAtMost(response, limit).catch((error: unknown) => {
      throw signal?.reason ?? unreachable(origin.host, error);
    });
  }

  return {
    location,

    async prepare() {
      actions = 'pull,push';
      authorization = undefined;
      const { response } = await call('looking for its API', new URL('/v2/', origin), [200]);
      response.destroy();
    },

    async listTags() {
      const tags: string[] = [];
      let next: URL | undefined = at('tags/list');
      let room = MAX_JSON_BYTES;
      for (let page = 0; next && page < MAX_TAG_PAGES; page++) {
        const { url, response } = await call('listing tags', next, [200, 404]);
        const bytes = await read(response, room);
        if (response.statusCode === 404) return tags;
        if (!bytes) throw notARegistry(origin.host, `over ${MAX_JSON_BYTES / 2 ** 20} MiB of tags`);
        room -= bytes.length;
        const data = tryParse(tagsSchema, parseForSchema(bytes.toString()));
        if (!data) throw notARegistry(origin.host, 'a list of tags that cannot be read');
        for (const tag of data.tags ?? []) tags.push(tag);
        const link = /<([^<>]+)>[^<]*?;\s*rel="?next/.exec(String(response.headers.link))?.[1];
        next = link ? nextUrl(link, url) : undefined;
      }
      if (next) throw notARegistry(origin.host, `more than ${MAX_TAG_PAGES} pages of tags`);
      return tags;
    },

    async readManifest(reference) {
      const headers = { accept: `${MEDIA.index}, ${MEDIA.manifest}` };
      const url = at(`manifests/${reference}`);
      const { response } = await call(`reading ${reference}`, url, [200, 404], { headers });
      const bytes = await read(response, MAX_MANIFEST_BYTES);
      if (response.statusCode === 404) return undefined;
      if (!bytes) throw invalidBuild(`${reference} is too large for a manifest.`);
      return bytes;
    },

    async writeManifest({ mediaType, digest, bytes }, tag) {
      const request = { method: 'PUT', headers: { 'content-type': mediaType }, body: bytes };
      const url = at(`manifests/${tag ?? digest}`);
      (await call('storing a manifest', url, [200, 201], request)).response.resume();
    },

    async hasBlob({ digest }) {
      const url = at(`blobs/${digest}`);
      const { response } = await call(`looking for ${digest}`, url, [200, 404], { method: 'HEAD' });
      return response.resume().statusCode === 200;
    },

    async readBlob({ digest }, offset) {
      const headers: HttpRequest['headers'] = offset > 0 ? { range: `bytes=${offset}-` } : {};
      const url = at(`blobs/${digest}`);
      const { response } = await call(`reading ${digest}`, url, [200, 206], { headers });
      return { start: response.statusCode === 206 ? offset : 0, bytes: response };
    },

    // In one request: chunked uploads are optional, and several large registries lack them.
    async writeBlob({ digest, size }, body) {
      const doing = `storing ${digest}`;
      const opening = { method: 'POST', headers: { 'content-length': 0 } };
      const { url, response } = await call(doing, at('blobs/uploads/'), [202], opening);
      const upload = nextUrl(response.resume().headers.location, url);
      // Appended as text: the session's own parameters are opaque, and may be signed.
      upload.search += `${upload.search ? '&' : ''}digest=${digest}`;
      const headers = { 'content-type': 'application/octet-stream', 'content-length': size };
      (await call(doing, upload, [201], { method: 'PUT', headers, body })).response.resume();
    },
  };
}

function notARegistry(host: string, problem: string): StudioError {
  const hint = 'Check that the location names a repository of an OCI registry.';
  return new StudioError('registry-refused', `The registry ${host} sent ${problem}.`, hint);
}

import { execFile } from 'node:child_process';
import { errnoOf, StudioError } from '../base/errors.ts';
import { readDockerConfig } from '../runtime/docker/engine/docker-config.ts';

export type Credentials = { username: string; password: string } | { identityToken: string };

const HELPER_TIMEOUT_MS = 120_000;
/** Docker files its own registry's credentials under this name. */
const DOCKER_HUB = 'https://index.docker.io/v1/';

function hostOf(server: string): string {
  const host = server.replace(/^https?:\/\//, '').split('/')[0] ?? '';
  return /^((index|registry-1)\.)?docker\.io$/.test(host) ? DOCKER_HUB : host.toLowerCase();
}

function askHelper(helper: string, server: string): Promise<Credentials | undefined> {
  const program = `docker-credential-${helper}`;
  return new Promise((resolve, reject) => {
    const child = execFile(program, ['get'], { timeout: HELPER_TIMEOUT_MS }, (error, out, log) => {
      if (error && /credentials not found/i.test(out + log)) return resolve(undefined);
      try {
        if (error) throw error;
        const { Username: username, Secret: password } = JSON.parse(out);
        if (!password) return resolve(undefined);
        resolve(username === '<token>' ? { identityToken: password } : { username, password });
      } catch {
        // What it prints on success holds the secret, so only a failure's words are repeated.
        const said = error ? `failed: ${(log || out).trim().slice(0, 300)}` : 'gave no JSON.';
        reject(
          new StudioError(
            'credential-helper-failed',
            `${program}, which Docker's config.json names, ${errnoOf(error) === 'ENOENT' ? 'is not on PATH.' : said}`,
            `Check that \`docker login ${server}\` works.`,
          ),
        );
      }
    });
    child.stdin?.on('error', () => {}).end(server);
  });
}

/** What `docker login` stored for a registry: with its helper, the default store, or in the file. */
export async function storedCredentials(host: string): Promise<Credentials | undefined> {
  const { auths, credHelpers, credsStore } = await readDockerConfig();
  const server = hostOf(host);
  const entryOf = <T>(table?: Record<string, T>): T | undefined =>
    Object.entries(table ?? {}).find(([name]) => hostOf(name) === server)?.[1];
  const helper = entryOf(credHelpers) ?? credsStore;
  const kept = helper ? await askHelper(helper, server) : undefined;
  if (kept) return kept;
  const { auth, identitytoken, username, password } = entryOf(auths) ?? {};
  if (identitytoken) return { identityToken: identitytoken };
  const [, name = username, secret = password] =
    /^([^:]*):(.*)$/s.exec(Buffer.from(auth ?? '', 'base64').toString()) ?? [];
  return name && secret ? { username: name, password: secret } : undefined;
}

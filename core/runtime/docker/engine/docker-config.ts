import { homedir } from 'node:os';
import { join } from 'node:path';
import { listFolder, readJson } from '../../../base/files.ts';
import { sha256 } from '../../../base/sha256.ts';
import { asObject } from '../../../format/journal/entry.ts';

export interface DockerConfig {
  currentContext?: string;
  auths?: Record<string, Record<string, string | undefined> | undefined>;
  credsStore?: string;
  credHelpers?: Record<string, string | undefined>;
}

export interface DockerContext {
  name: string;
  address: string;
  tlsFolder: string;
}

export function dockerPath(...segments: string[]): string {
  return join(process.env.DOCKER_CONFIG || join(homedir(), '.docker'), ...segments);
}

/** Other programs write these files, so a value of the wrong kind costs only itself. */
function textsIn(value: unknown): Record<string, string | undefined> {
  const entries = Object.entries(asObject(value));
  return Object.fromEntries(
    entries.flatMap(([key, one]) => (typeof one === 'string' ? [[key, one]] : [])),
  );
}

/** The Docker client's settings. As for that client, a file that cannot be read holds none. */
export async function readDockerConfig(): Promise<DockerConfig> {
  const config = asObject(await readJson(dockerPath('config.json')).catch(() => undefined));
  const { currentContext, credsStore } = textsIn(config);
  const logins = Object.entries(asObject(config.auths));
  const auths = Object.fromEntries(logins.map(([server, login]) => [server, textsIn(login)]));
  return { currentContext, credsStore, auths, credHelpers: textsIn(config.credHelpers) };
}

async function readContext(id: string, knownName?: string): Promise<DockerContext | undefined> {
  const meta = asObject(await readJson(dockerPath('contexts', 'meta', id, 'meta.json')));
  const name = knownName ?? textsIn(meta).Name;
  const address = textsIn(asObject(meta.Endpoints).docker).Host;
  if (!name || !address) return undefined;
  return { name, address, tlsFolder: dockerPath('contexts', 'tls', id, 'docker') };
}

export function findDockerContext(name: string): Promise<DockerContext | undefined> {
  return readContext(sha256(name), name);
}

export async function listDockerContexts(): Promise<DockerContext[]> {
  const ids = await listFolder(dockerPath('contexts', 'meta'));
  const found = await Promise.all(ids.map((id) => readContext(id)));
  return found.filter((each) => each !== undefined).sort((a, b) => a.name.localeCompare(b.name));
}

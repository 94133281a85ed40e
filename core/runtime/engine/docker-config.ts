import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { decodeText } from '../../definition/decode.ts';
import { sha256 } from '../../evidence/chain.ts';
import { listFolder, readJson } from '../../files.ts';

export interface DockerConfig {
  currentContext?: string;
  auths?: Record<string, Record<string, string | undefined> | undefined>;
  credsStore?: string;
  credHelpers?: Record<string, string>;
}

export interface DockerContext {
  name: string;
  address: string;
  tlsFolder: string;
}

export function dockerPath(...segments: string[]): string {
  return join(process.env.DOCKER_CONFIG || join(homedir(), '.docker'), ...segments);
}

/** The Docker client's settings. As for that client, a file that cannot be read holds none. */
export async function readDockerConfig(): Promise<DockerConfig> {
  try {
    return JSON.parse(decodeText(await readFile(dockerPath('config.json'))).text) ?? {};
  } catch {
    return {};
  }
}

async function readContext(id: string, knownName?: string): Promise<DockerContext | undefined> {
  const meta = (await readJson(dockerPath('contexts', 'meta', id, 'meta.json'))) as
    | { Name?: string; Endpoints?: { docker?: { Host?: string } } }
    | undefined;
  const [name, address] = [knownName ?? meta?.Name, meta?.Endpoints?.docker?.Host];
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

import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { DockerOptions } from 'dockerode';
import { StudioError } from '../../errors.ts';
import { readJson } from '../../files.ts';
import { PRIVATE_SOCKET } from './private-engine.ts';

export interface Endpoint {
  address: string;
  /** Set when the user named this engine, so that no other may stand in for it. */
  chosenBy?: string;
  options: DockerOptions;
}

function tlsFiles(folder: string): DockerOptions {
  if (!existsSync(join(folder, 'cert.pem'))) return {};
  const read = (name: string): Buffer => readFileSync(join(folder, `${name}.pem`));
  return { protocol: 'https', ca: read('ca'), cert: read('cert'), key: read('key') };
}

function parseAddress(address: string, chosenBy: string, tlsFolder?: string): Endpoint {
  const local = /^(?:unix|npipe):\/\/(.+)$/.exec(address);
  if (local) return { address, chosenBy, options: { socketPath: local[1] } };
  const remote = /^(?:tcp:\/\/)?([^/@]+):(\d+)\/?$/.exec(address);
  if (remote) {
    const tls = tlsFolder ? tlsFiles(tlsFolder) : {};
    return { address, chosenBy, options: { host: remote[1], port: remote[2], ...tls } };
  }
  throw new StudioError(
    'engine-address-unsupported',
    `${chosenBy} names the engine "${address}", which is not a unix://, npipe:// or tcp:// address.`,
    'Name a local engine, or run `range-studio serve` on the remote machine.',
  );
}

async function contextEndpoint(): Promise<Endpoint | undefined> {
  const folder = process.env.DOCKER_CONFIG || join(homedir(), '.docker');
  const config = (await readJson(join(folder, 'config.json'))) as { currentContext?: string };
  const name = process.env.DOCKER_CONTEXT || config?.currentContext;
  if (!name || name === 'default') return undefined;
  const id = createHash('sha256').update(name).digest('hex');
  const meta = (await readJson(join(folder, 'contexts', 'meta', id, 'meta.json'))) as
    | { Endpoints?: { docker?: { Host?: string } } }
    | undefined;
  const address = meta?.Endpoints?.docker?.Host;
  if (!address) {
    throw new StudioError(
      'engine-unavailable',
      `The Docker context "${name}" does not exist.`,
      'Choose another with `docker context use default`.',
    );
  }
  const tlsFolder = join(folder, 'contexts', 'tls', id, 'docker');
  return parseAddress(address, `The Docker context "${name}"`, tlsFolder);
}

export function socketEndpoint(socketPath: string): Endpoint {
  return { address: `unix://${socketPath}`, options: { socketPath } };
}

/** Where an engine may be, best first: `DOCKER_HOST`, the current context, the usual sockets. */
export async function candidateEndpoints(): Promise<Endpoint[]> {
  const { DOCKER_HOST, DOCKER_CERT_PATH, XDG_RUNTIME_DIR } = process.env;
  if (DOCKER_HOST) return [parseAddress(DOCKER_HOST, 'DOCKER_HOST', DOCKER_CERT_PATH)];
  const context = await contextEndpoint();
  if (context) return [context];
  if (process.platform === 'win32') return [socketEndpoint('//./pipe/docker_engine')];
  return [
    '/var/run/docker.sock',
    join(homedir(), '.docker', 'run', 'docker.sock'),
    join(homedir(), '.docker', 'desktop', 'docker.sock'),
    join(homedir(), '.colima', 'default', 'docker.sock'),
    ...(XDG_RUNTIME_DIR ? [join(XDG_RUNTIME_DIR, 'docker.sock')] : []),
    PRIVATE_SOCKET,
  ].map(socketEndpoint);
}

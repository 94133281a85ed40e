import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { DockerOptions } from 'dockerode';
import { StudioError } from '../../../base/errors.ts';
import { remotesFile } from '../../../base/state-paths.ts';
import type { Remote } from '../../../format/machines.ts';
import { parseSshAddress, type SshTarget } from '../../remote/ssh-address.ts';
import {
  dockerPath,
  findDockerContext,
  listDockerContexts,
  readDockerConfig,
} from './docker-config.ts';
import { PRIVATE_SOCKET } from './private-engine.ts';

export interface Endpoint {
  address: string;
  /** Set when the user named this engine, so that no other may stand in for it. */
  chosenBy?: string;
  /** The remote or Docker context that it is. */
  name?: string;
  options: DockerOptions;
  ssh?: SshTarget;
}

const [PLAIN_PORT, TLS_PORT] = ['2375', '2376'];
/** It has a scheme, a port or both. */
const TCP_ADDRESS =
  /^(?=tcp:|.*:\d)(?:tcp:\/\/)?(?:([\w.-]+)|\[([\da-f:.]+)\])(?::(\d{1,5}))?\/?$/i;

/** Whichever it holds: an engine may have a private authority and ask for no certificate of ours. */
function tlsFiles(folder: string): DockerOptions {
  const held = ['ca', 'cert', 'key']
    .map((name) => [name, join(folder, `${name}.pem`)] as const)
    .filter(([, path]) => existsSync(path));
  if (held.length === 0) return {};
  const files = Object.fromEntries(held.map(([name, path]) => [name, readFileSync(path)]));
  return { protocol: 'https', ...files };
}

/** As for Docker's client, certificates are in its own folder unless another is named. */
function certificateFolder(): string | undefined {
  const { DOCKER_CERT_PATH, DOCKER_TLS_VERIFY } = process.env;
  return DOCKER_CERT_PATH || (DOCKER_TLS_VERIFY ? dockerPath() : undefined);
}

export function addressEndpoint(address: string, chosenBy: string, tlsFolder?: string): Endpoint {
  const local = /^(?:unix|npipe):\/\/(.+)$/.exec(address);
  if (local) return { address, chosenBy, options: { socketPath: local[1] } };
  if (address.startsWith('ssh://'))
    return { address, chosenBy, options: {}, ssh: parseSshAddress(address) };
  const [, name, ipv6, port] = TCP_ADDRESS.exec(address) ?? [];
  const host = name ?? ipv6;
  if (host) {
    const protocol = port === TLS_PORT || process.env.DOCKER_TLS_VERIFY ? 'https' : 'http';
    const tls = tlsFolder ? tlsFiles(tlsFolder) : {};
    return { address, chosenBy, options: { host, port: port ?? PLAIN_PORT, protocol, ...tls } };
  }
  throw new StudioError(
    'engine-address-unsupported',
    `${chosenBy} names the engine "${address}", which is not a unix://, npipe://, tcp:// or ssh:// address.`,
    'Name another engine, or run `range-studio serve` on the remote machine.',
  );
}

async function contextEndpoint(name: string, hint: string): Promise<Endpoint> {
  const context = await findDockerContext(name);
  if (!context) {
    throw new StudioError(
      'engine-unavailable',
      `The Docker context "${name}" does not exist.`,
      hint,
    );
  }
  const chosenBy = `The Docker context "${name}"`;
  return { ...addressEndpoint(context.address, chosenBy, context.tlsFolder), name };
}

export function socketEndpoint(socketPath: string): Endpoint {
  return { address: `unix://${socketPath}`, options: { socketPath } };
}

function usualSockets(): Endpoint[] {
  if (process.platform === 'win32') return [socketEndpoint('//./pipe/docker_engine')];
  const { XDG_RUNTIME_DIR } = process.env;
  return [
    '/var/run/docker.sock',
    join(homedir(), '.docker', 'run', 'docker.sock'),
    join(homedir(), '.docker', 'desktop', 'docker.sock'),
    join(homedir(), '.colima', 'default', 'docker.sock'),
    ...(XDG_RUNTIME_DIR ? [join(XDG_RUNTIME_DIR, 'docker.sock')] : []),
    PRIVATE_SOCKET,
  ].map(socketEndpoint);
}

/** The variable that names an engine for this process, whatever was chosen. */
export function overridingVariable(): string | undefined {
  return ['RANGE_STUDIO_REMOTE', 'DOCKER_HOST', 'DOCKER_CONTEXT'].find((name) => process.env[name]);
}

// Most users have no such file, and the parser that checks it takes longer to load than `ps` to run.
async function storedRemotes() {
  if (!existsSync(remotesFile())) return undefined;
  return (await import('../../remote/remote-store.ts')).readRemotes();
}

function unknownRemote(name: string): StudioError {
  const hint = 'Name one from `range-studio remote list`.';
  return new StudioError('unknown-remote', `There is no remote or Docker context "${name}".`, hint);
}

export async function namedEndpoint(name: string, ifUnknown?: StudioError): Promise<Endpoint> {
  const remote = (await storedRemotes())?.remotes.find((each) => each.name === name);
  if (remote) return { ...addressEndpoint(remote.address, `The remote "${name}"`), name };
  if (ifUnknown && !(await findDockerContext(name))) throw ifUnknown;
  return contextEndpoint(name, 'Choose another with `range-studio remote use default`.');
}

async function chosenName(): Promise<string | undefined> {
  const { RANGE_STUDIO_REMOTE: named } = process.env;
  if (overridingVariable()) return named === 'default' ? undefined : named || undefined;
  return (await storedRemotes())?.chosen ?? undefined;
}

/** The cluster that runs go to, if one is chosen. An engine still builds for it. */
export async function chosenCluster(): Promise<Remote | undefined> {
  const name = await chosenName();
  const remote = name && (await storedRemotes())?.remotes.find((each) => each.name === name);
  return remote && remote.kind === 'kubernetes' ? remote : undefined;
}

/**
 * Where an engine may be, best first: `RANGE_STUDIO_REMOTE`, `DOCKER_HOST`, `DOCKER_CONTEXT`, the one
 * chosen in Range Studio, Docker's current context, the usual sockets. A cluster stands for the
 * engine that builds for it.
 */
export async function candidateEndpoints(): Promise<Endpoint[]> {
  const { RANGE_STUDIO_REMOTE: named, DOCKER_HOST, DOCKER_CONTEXT } = process.env;
  const remote = await chosenCluster();
  const name = remote ? remote.cluster?.build_on : await chosenName();
  if (name) return [await namedEndpoint(name, name === named ? unknownRemote(name) : undefined)];
  if (DOCKER_HOST) return [addressEndpoint(DOCKER_HOST, 'DOCKER_HOST', certificateFolder())];
  const context = DOCKER_CONTEXT || (await readDockerConfig()).currentContext;
  if (!context || context === 'default') return usualSockets();
  return [await contextEndpoint(context, 'Choose another with `docker context use default`.')];
}

/** The engine that a run used, with the certificates of whichever setting names it. */
export async function endpointAt(address: string): Promise<Endpoint> {
  const context = (await listDockerContexts()).find((each) => each.address === address);
  return addressEndpoint(address, 'The run', context?.tlsFolder ?? certificateFolder());
}

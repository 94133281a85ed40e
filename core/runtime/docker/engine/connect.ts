import { existsSync } from 'node:fs';
import type Docker from 'dockerode';
import { StudioError } from '../../../base/errors.ts';
import { findProgram, isRoot } from '../../../base/processes.ts';
import { installDockerCommand } from '../../../base/system-packages.ts';
import { candidateEndpoints, type Endpoint, endpointAt, socketEndpoint } from './endpoints.ts';
import { type Link, sharedLink } from './link.ts';
import { explainDisconnections } from './liveness.ts';
import {
  keepPrivateEngineAwake,
  mayStartPrivateEngine,
  PRIVATE_SOCKET,
  startPrivateEngine,
  stopPrivateEngine,
} from './private-engine.ts';
import { explainFailure, requireUsable } from './refusals.ts';

export interface EngineInfo {
  ServerVersion: string;
  OSType: string;
  Architecture: string;
  NCPU: number;
  MemTotal: number;
  KernelVersion: string;
  OperatingSystem?: string;
  DockerRootDir: string;
  CgroupVersion?: string;
  MemoryLimit?: boolean;
  CpuCfsQuota?: boolean;
  PidsLimit?: boolean;
  SecurityOptions?: string[];
  DriverStatus?: [string, string][];
}

export interface Engine {
  docker: Docker;
  address: string;
  /** Started by Range Studio: on this machine, with no Docker networking of its own. */
  isPrivate: boolean;
  info: EngineInfo;
  /** Set for an engine on another machine. It fires when the connection is lost, which is final. */
  lost?: AbortSignal;
  /** Set for one reached by SSH: its socket, as that machine names it. */
  farSocket?: string;
}

/** An engine runs several programs to describe itself, which a saturated machine is slow to do. */
const ANSWER_TIMEOUT_MS = 60_000;

/** dockerode fills whatever is left out from DOCKER_HOST, which may name another engine. */
const NO_DEFAULTS: Docker.DockerOptions = {
  host: undefined,
  port: undefined,
  protocol: 'http',
  // DOCKER_CLIENT_TIMEOUT would cut off every console and terminal that fell silent.
  timeout: undefined,
};

async function linkTo(endpoint: Endpoint, mayStart: boolean): Promise<Link | undefined> {
  const { address, options, ssh } = endpoint;
  if (!ssh && !options.host) return undefined;
  if (options.protocol === 'https' && !options.ca)
    await (await import('../../../base/authorities.ts')).trustAuthorities();
  const link = (): Promise<Link> =>
    sharedLink(address, async () =>
      ssh
        ? (await import('./ssh-link.ts')).openSshLink(ssh, mayStart)
        : (await import('./tcp-link.ts')).openTcpLink(address, options),
    );
  // The attempt that we joined may have been made by a caller that only looks.
  return link().catch((error) => (mayStart && isStopped(error) ? link() : Promise.reject(error)));
}

/** Whether the engine's machine is a devbox that was left stopped. */
export function isStopped(error: unknown): boolean {
  return error instanceof StudioError && error.code === 'devbox-stopped';
}

async function open(endpoint: Endpoint, mayStart = false): Promise<Engine> {
  // Loading dockerode takes longer than most verbs do, so only those that need an engine pay.
  const { default: Dockerode } = await import('dockerode');
  const link = await linkTo(endpoint, mayStart);
  const options = { ...NO_DEFAULTS, ...(link ?? endpoint).options };
  const info: EngineInfo = await new Dockerode({ ...options, timeout: ANSWER_TIMEOUT_MS }).info();
  const isPrivate = options.socketPath === PRIVATE_SOCKET;
  const { address } = endpoint;
  const far = { lost: link?.lost, farSocket: endpoint.ssh?.socket };
  const engine = { docker: new Dockerode(options), address, isPrivate, info, ...far };
  if (!link) explainDisconnections(engine);
  return engine;
}

/** The first of these that answers. One that refuses us, or was named and is silent, is an error. */
export async function firstEngine(
  endpoints: Endpoint[],
  mayStart = false,
): Promise<Engine | undefined> {
  for (const endpoint of endpoints) {
    try {
      const engine = await open(endpoint, mayStart);
      requireUsable(engine.address, engine.info);
      return engine;
    } catch (error) {
      const failure = explainFailure(endpoint, error);
      if (failure) throw failure;
    }
  }
  return undefined;
}

/** The running engine, or undefined when there is none. It starts nothing, here or in the cloud. */
export async function findEngine(): Promise<Engine | undefined> {
  return firstEngine(await candidateEndpoints()).catch((error: unknown) => {
    if (!isStopped(error)) throw error;
    return undefined;
  });
}

export function noEngineError(): StudioError {
  const start =
    process.platform === 'linux' ? 'sudo systemctl start docker' : 'docker desktop start';
  const fix = findProgram(process.platform === 'linux' ? 'dockerd' : 'docker')
    ? start
    : installDockerCommand();
  return new StudioError(
    'engine-unavailable',
    'No Docker engine is running, and building or running a range needs one.',
    `Run \`${fix}\`, or set DOCKER_HOST if yours is elsewhere.`,
    { details: { fix } },
  );
}

async function connectOrStart(endpoints: Endpoint[]): Promise<Engine> {
  let engine = await firstEngine(endpoints, true);
  if (engine?.isPrivate && isRoot() && !existsSync(engine.info.DockerRootDir)) {
    // Its RANGE_STUDIO_HOME was deleted under it, and it would fail at every step.
    await stopPrivateEngine();
    engine = undefined;
  }
  if (!engine && ((await mayStartPrivateEngine()) || (isRoot() && existsSync(PRIVATE_SOCKET)))) {
    const answers = (): Promise<boolean> =>
      open(socketEndpoint(PRIVATE_SOCKET)).then(Boolean, () => false);
    await startPrivateEngine(answers);
    engine = await firstEngine(endpoints, true);
  }
  if (!engine) throw noEngineError();
  if (engine.isPrivate) await keepPrivateEngineAwake();
  return engine;
}

/** The user's engine, else a private one, started if this user may. */
export async function connectEngine(): Promise<Engine> {
  return connectOrStart(await candidateEndpoints());
}

/** The engine that a run used, whichever is chosen now. A stopped devbox is left stopped. */
export async function connectEngineAt(address: string): Promise<Engine> {
  const own = socketEndpoint(PRIVATE_SOCKET);
  if (address === own.address) return connectOrStart([own]);
  return (await firstEngine([await endpointAt(address)])) as Engine;
}

/** Turns the engine's "no such object" into undefined. */
export async function unlessNotFound<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (statusOf(error) === 404) return undefined;
    throw error;
  }
}

/** The HTTP status of a refusal by the engine. */
export function statusOf(error: unknown): number | undefined {
  return (error as { statusCode?: number } | null)?.statusCode;
}

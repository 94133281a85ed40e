import { existsSync } from 'node:fs';
import type Docker from 'dockerode';
import { errnoOf, messageOf, StudioError } from '../../errors.ts';
import { findProgram, isRoot } from '../../processes.ts';
import { installDockerCommand } from '../../system-packages.ts';
import { candidateEndpoints, type Endpoint, socketEndpoint } from './endpoints.ts';
import {
  keepPrivateEngineAwake,
  mayStartPrivateEngine,
  PRIVATE_SOCKET,
  startPrivateEngine,
  stopPrivateEngine,
} from './private-engine.ts';

export interface EngineInfo {
  ServerVersion: string;
  OSType: string;
  Architecture: string;
  NCPU: number;
  MemTotal: number;
  KernelVersion: string;
  DockerRootDir: string;
  CgroupVersion?: string;
  MemoryLimit?: boolean;
  CpuCfsQuota?: boolean;
  PidsLimit?: boolean;
  SecurityOptions?: string[];
}

export interface Engine {
  docker: Docker;
  address: string;
  /** Started by Range Studio: on this machine, with no Docker networking of its own. */
  isPrivate: boolean;
  info: EngineInfo;
}

const ANSWER_TIMEOUT_MS = 15_000;

async function open({ address, options }: Endpoint): Promise<Engine> {
  // Loading dockerode takes longer than most verbs do, so only those that need an engine pay.
  const { default: Dockerode } = await import('dockerode');
  const info: EngineInfo = await new Dockerode({ ...options, timeout: ANSWER_TIMEOUT_MS }).info();
  const isPrivate = options.socketPath === PRIVATE_SOCKET;
  return { docker: new Dockerode(options), address, isPrivate, info };
}

function requireUsable(engine: Engine): Engine {
  if (engine.info.SecurityOptions?.includes('name=rootless')) {
    throw new StudioError(
      'engine-rootless',
      `The Docker engine at ${engine.address} is rootless, and cannot wire a range's network.`,
      'Use a rootful engine: `sudo systemctl start docker && docker context use default`.',
      { details: { fix: 'sudo systemctl start docker && docker context use default' } },
    );
  }
  if (engine.info.SecurityOptions?.includes('name=userns')) {
    throw new StudioError(
      'engine-userns-remap',
      `The Docker engine at ${engine.address} remaps users, and cannot wire a range's network.`,
      'Use an engine with no "userns-remap" in its daemon.json.',
    );
  }
  if (engine.info.OSType !== 'linux') {
    throw new StudioError(
      'engine-not-linux',
      `The Docker engine at ${engine.address} runs ${engine.info.OSType} containers.`,
      'Switch it to Linux containers.',
    );
  }
  return engine;
}

/** The running engine, or undefined when there is none. One that refuses us is an error. */
export async function findEngine(): Promise<Engine | undefined> {
  for (const endpoint of await candidateEndpoints()) {
    try {
      return requireUsable(await open(endpoint));
    } catch (error) {
      if (error instanceof StudioError) throw error;
      if (errnoOf(error) === 'EACCES') {
        throw new StudioError(
          'engine-permission-denied',
          `Your user may not use the Docker engine at ${endpoint.address}.`,
          'Run `sudo usermod -aG docker $USER`, then log out and in again.',
          { details: { fix: 'sudo usermod -aG docker "$USER"' } },
        );
      }
      if (endpoint.chosenBy) {
        throw new StudioError(
          'engine-unavailable',
          `${endpoint.chosenBy} names ${endpoint.address}, where no Docker engine answers (${messageOf(error)}).`,
          'Start that engine, or name another. Designing, replaying and verifying need none.',
          { details: { fix: 'unset DOCKER_HOST DOCKER_CONTEXT; docker context use default' } },
        );
      }
    }
  }
  return undefined;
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

/** The user's engine, else a private one, started if this user may. */
export async function connectEngine(): Promise<Engine> {
  let engine = await findEngine();
  if (engine?.isPrivate && isRoot() && !existsSync(engine.info.DockerRootDir)) {
    // Its RANGE_STUDIO_HOME was deleted under it, and it would fail at every step.
    await stopPrivateEngine();
    engine = undefined;
  }
  if (!engine && ((await mayStartPrivateEngine()) || (isRoot() && existsSync(PRIVATE_SOCKET)))) {
    const answers = (): Promise<boolean> =>
      open(socketEndpoint(PRIVATE_SOCKET)).then(Boolean, () => false);
    await startPrivateEngine(answers);
    engine = await findEngine();
  }
  if (!engine) throw noEngineError();
  if (engine.isPrivate) await keepPrivateEngineAwake();
  return engine;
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

import { randomBytes } from 'node:crypto';
import type { Duplex } from 'node:stream';
import type Docker from 'dockerode';
import { closed } from '../../channel/frames.ts';
import type { RunEngine } from '../engine/labels.ts';
import { LABEL } from '../engine/labels.ts';
import { attach, demultiplexer, type OnOutput } from '../engine/streams.ts';

export interface HelperSpec {
  role: string;
  image: string;
  argv: string[];
  /** All that it gets: every other capability is dropped. Omitted, it has Docker's defaults. */
  capabilities?: string[];
  /** A Docker network mode. Omitted, it has no network at all. */
  network?: string;
  host?: Docker.HostConfig & { CgroupnsMode?: 'private' };
}

export interface Helper {
  container: Docker.Container;
  stdin: Duplex;
  /** Resolves when its output ends. */
  ended: Promise<void>;
}

export function containerName(labels: Record<string, string>, name: string): string {
  return `${labels[LABEL.project]}-${name}-${randomBytes(3).toString('hex')}`;
}

/** Creates one of our own containers, as opposed to a guest, without starting it. */
export function createHelper(engine: RunEngine, spec: HelperSpec): Promise<Docker.Container> {
  return engine.docker.createContainer({
    name: containerName(engine.labels, spec.role),
    Image: spec.image,
    Entrypoint: spec.argv,
    Labels: { ...engine.labels, [LABEL.role]: spec.role },
    // Closing our end of stdin, as the owner's death does, ends a helper that reads it.
    OpenStdin: true,
    StdinOnce: true,
    NetworkDisabled: spec.network === undefined,
    HostConfig: {
      NetworkMode: spec.network ?? 'none',
      // An engine may add an init by default, which dies passing a signal to an unprivileged helper.
      Init: false,
      // The default driver would copy every captured packet to disk, several times its size.
      LogConfig: { Type: 'none', Config: {} },
      ...(spec.capabilities && { CapDrop: ['ALL'], CapAdd: spec.capabilities }),
      ...spec.host,
    },
  });
}

export async function startHelper(
  container: Docker.Container,
  onOutput: OnOutput,
): Promise<Helper> {
  const stdin = await attach(container);
  const ended = closed(stdin);
  stdin.on('data', demultiplexer(onOutput));
  try {
    await container.start();
  } catch (error) {
    stdin.destroy();
    throw error;
  }
  return { container, stdin, ended };
}

/** The id of a running container's first process on the engine's host, or 0. */
export async function hostPid(container: Docker.Container): Promise<number> {
  return (await container.inspect()).State.Pid;
}

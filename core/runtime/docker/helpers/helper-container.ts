import { randomBytes } from 'node:crypto';
import type { Duplex } from 'node:stream';
import type Docker from 'dockerode';
import { closed } from '../../channel/frames.ts';
import type { RunEngine } from '../engine/labels.ts';
import { LABEL } from '../engine/labels.ts';
import { attach, demultiplexer, type OnOutput } from '../engine/streams.ts';

type HostConfig = Docker.HostConfig & { CgroupnsMode?: 'private' };

export interface HelperSpec {
  role: string;
  image: string;
  argv: string[];
  /** All that it gets: every other capability is dropped. Omitted, it has Docker's defaults. */
  capabilities?: string[];
  /** A Docker network mode. Omitted, it has no network at all. */
  network?: string;
  host?: HostConfig;
}

/** A program of ours that runs beside the guests. */
export interface Helper {
  stdin: { write(text: string): void };
  /** Resolves when its output ends. */
  ended: Promise<void>;
}

export interface HelperContainer extends Helper {
  container: Docker.Container;
  /** Never `end` it to await an answer: a Windows named pipe then closes both ways. */
  stdin: Duplex;
}

/** What each container of a run has: its name and labels, and no network unless one is named. */
export function runContainer(
  { labels }: RunEngine,
  { role, guest, network }: { role: string; guest?: string; network?: string | undefined },
  options: Docker.ContainerCreateOptions & { HostConfig: HostConfig },
): Docker.ContainerCreateOptions {
  return {
    name: `${labels[LABEL.project]}-${guest ?? role}-${randomBytes(3).toString('hex')}`,
    Labels: { ...labels, [LABEL.role]: role, ...(guest && { [LABEL.guest]: guest }) },
    OpenStdin: true,
    NetworkDisabled: network === undefined,
    ...options,
    HostConfig: {
      NetworkMode: network ?? 'none',
      // The default driver would copy every captured packet to disk, several times its size.
      LogConfig: { Type: 'none', Config: {} },
      ...options.HostConfig,
    },
  };
}

/** Creates one of our own containers, as opposed to a guest, without starting it. */
export function createHelper(engine: RunEngine, spec: HelperSpec): Promise<Docker.Container> {
  const options = runContainer(engine, spec, {
    Image: spec.image,
    Entrypoint: spec.argv,
    // Closing our end of stdin, as the owner's death does, ends a helper that reads it.
    StdinOnce: true,
    HostConfig: {
      // An engine may add an init by default, which dies passing a signal to an unprivileged helper.
      Init: false,
      ...(spec.capabilities && { CapDrop: ['ALL'], CapAdd: spec.capabilities }),
      ...spec.host,
    },
  });
  return engine.docker.createContainer(options);
}

export async function startHelper(
  container: Docker.Container,
  onOutput: OnOutput,
): Promise<HelperContainer> {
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

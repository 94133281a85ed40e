import type { Duplex } from 'node:stream';
import type Docker from 'dockerode';
import { messageOf } from '../../../base/errors.ts';
import { waitUntil } from '../../../base/waiting.ts';
import { closed } from '../../channel/frames.ts';
import type { GuestProcess } from '../../channel/guest-process.ts';
import { ProcessChannel, type ProcessRequest, STUCK_MS } from '../../channel/process-channel.ts';
import { demultiplexer, type OnOutput } from '../engine/streams.ts';

/** Programs are started by the engine, as Docker execs. */
export class ContainerChannel extends ProcessChannel {
  protected readonly backstopMs = 5000;
  protected readonly detachMs = 50;
  protected readonly canEndInput = false;
  readonly #container: Docker.Container;

  constructor(guest: string, container: Docker.Container) {
    super(guest);
    this.#container = container;
  }

  protected async start(request: ProcessRequest): Promise<GuestProcess> {
    const { exec, stream } = await this.#exec(request);
    return {
      stdin: stream,
      read: (onOutput) => {
        const deliver: OnOutput = (name, bytes) => {
          const wait = onOutput(name, bytes);
          if (!wait) return;
          stream.pause();
          void wait.finally(() => stream.resume());
        };
        const ended = closed(stream);
        stream.on(
          'data',
          request.terminal ? (bytes: Buffer) => deliver('stdout', bytes) : demultiplexer(deliver),
        );
        return ended;
      },
      exitStatus: () => this.#exitStatus(exec),
      resize: async ({ cols, rows }) => void (await exec.resize({ w: cols, h: rows })),
      disconnect: () => stream.destroy(),
    };
  }

  async #exec(request: ProcessRequest): Promise<{ exec: Docker.Exec; stream: Duplex }> {
    const { argv, user, env, hasInput, terminal } = request;
    const Tty = terminal !== undefined;
    try {
      const exec = await this.#container.exec({
        Cmd: argv,
        User: user,
        Tty,
        Env: Object.entries(env).map(([name, value]) => `${name}=${value}`),
        AttachStdin: hasInput,
        AttachStdout: true,
        AttachStderr: true,
      });
      return { exec, stream: await exec.start({ hijack: true, stdin: true, Tty }) };
    } catch (error) {
      throw this.failure(messageOf(error), user);
    }
  }

  async #exitStatus(exec: Docker.Exec): Promise<number | null> {
    let status: number | null = null;
    // The stream can close a moment before the engine has the status.
    const known = async (): Promise<boolean> => {
      const state = await exec.inspect();
      status = state.Running ? null : state.ExitCode;
      return status !== null;
    };
    await waitUntil(known, { timeoutMs: STUCK_MS, intervalMs: 5 }).catch(() => {});
    return status;
  }
}

import type { Duplex } from 'node:stream';
import type Docker from 'dockerode';
import { messageOf, StudioError } from '../errors.ts';
import { closed, demultiplexer } from '../runtime/engine/streams.ts';
import { unlessAborted, waitUntil, within } from '../waiting.ts';
import {
  BUDGET_EXPIRED,
  type Channel,
  DEFAULT_BUDGET_MS,
  type ExecOptions,
  type ExitStatus,
  type GuestTerminal,
  type OutputSink,
  type TerminalSize,
} from './channel.ts';
import { busyboxScript, FIND_PROGRAM } from './gate-tools.ts';

// Docker cannot kill an exec, so a watcher in the guest does: it kills the process group when the
// budget runs out, or as soon as this shell ends and so closes the watcher's pipe. Its
// short pause lets a `setsid … &` on the command's last line leave the group first.
const BUDGETED = `
unset RANGE_STUDIO_RUN
echo "pid $$" >&2
exec 9> >(exec >/dev/null 2>&1; trap '' HUP INT TERM; read -t "$1" _; usleep 50000; kill -9 0)
if [ -n "$2" ]; then cd -- "$2" || exit 125; else cd 2>/dev/null; fi
shift 2
${FIND_PROGRAM}
"$@" 9>&-
exit $?`;

const LOGIN_SHELL = `
echo "pid $$"
stty cols "$1" rows "$2"
cd 2>/dev/null
for SHELL in /bin/bash /bin/sh; do [ -x $SHELL ] && export SHELL && exec $SHELL -l; done
exec sh`;

/** A guest's root can kill the watcher, so we stop waiting this long after the budget. */
const BACKSTOP_MS = 5000;
const KILLED = 137;

function identity(user = 'root'): Record<string, string> {
  return { USER: user, LOGNAME: user };
}

function environment(variables: Record<string, string>): string[] {
  return Object.entries(variables).map(([name, value]) => `${name}=${value}`);
}

/** Takes the line that our wrappers print first. Anything else there is the engine's complaint. */
class Greeting {
  pid: string | undefined;
  text = '';

  strip(bytes: Buffer): Buffer {
    if (this.pid) return bytes;
    const before = this.text.length;
    this.text = (this.text + bytes.toString('latin1', 0, 500)).slice(0, 500);
    const line = /^pid (\d+)\r?\n/.exec(this.text);
    this.pid = line?.[1];
    return bytes.subarray(line ? line[0].length - before : bytes.length);
  }
}

export class ContainerChannel implements Channel {
  readonly guest: string;
  readonly #container: Docker.Container;
  readonly script = busyboxScript;

  constructor(guest: string, container: Docker.Container) {
    this.guest = guest;
    this.#container = container;
  }

  async run(argv: string[], options: ExecOptions, onOutput: OutputSink): Promise<ExitStatus> {
    const { user, cwd = '', env = {}, budgetMs = DEFAULT_BUDGET_MS, input, signal } = options;
    signal?.throwIfAborted();
    const started = performance.now();
    const { exec, stream } = await this.#start({
      // Through the environment, to keep it out of every process listing in the guest.
      Cmd: busyboxScript('eval "$RANGE_STUDIO_RUN"', (budgetMs / 1000).toFixed(3), cwd, ...argv),
      User: user ?? '0:0',
      Env: environment({ ...identity(user), ...env, RANGE_STUDIO_RUN: BUDGETED }),
      AttachStdin: input !== undefined,
    });
    const greeting = new Greeting();
    // The engine's two streams are not ordered, so stdout can overtake the greeting.
    const early: Buffer[] = [];
    const deliver = (name: 'stdout' | 'stderr', bytes: Buffer): void => {
      const wait = bytes.length > 0 ? onOutput(name, bytes) : undefined;
      if (!wait) return;
      stream.pause();
      void wait.finally(() => stream.resume());
    };
    const ended = closed(stream).then(() => true);
    stream.on(
      'data',
      demultiplexer((name, bytes) => {
        if (name === 'stdout' && !greeting.pid) return void early.push(bytes);
        const rest = name === 'stderr' ? greeting.strip(bytes) : bytes;
        if (greeting.pid) for (const held of early.splice(0)) deliver('stdout', held);
        deliver(name, rest);
      }),
    );
    if (input instanceof Uint8Array) stream.end(input);
    else input?.on('error', () => stream.destroy()).pipe(stream);

    const finished = await unlessAborted(within(budgetMs + BACKSTOP_MS, ended), signal).catch(
      () => false,
    );
    if (!finished) {
      stream.destroy();
      await this.#signalGroup(greeting.pid, 'KILL');
      signal?.throwIfAborted();
      return { rc: BUDGET_EXPIRED, timedOut: true };
    }
    if (!greeting.pid) throw this.#failure(`${Buffer.concat(early)}${greeting.text}`, user);
    const rc = await this.#exitStatus(exec);
    const timedOut = rc === KILLED && performance.now() - started >= budgetMs;
    return { rc: timedOut ? BUDGET_EXPIRED : rc, timedOut };
  }

  async openTerminal({
    user,
    cols,
    rows,
  }: TerminalSize & { user?: string }): Promise<GuestTerminal> {
    const { exec, stream } = await this.#start({
      Cmd: busyboxScript(LOGIN_SHELL, String(cols), String(rows)),
      User: user ?? '0:0',
      Env: environment({ ...identity(user), TERM: 'xterm-256color', LANG: 'C.UTF-8' }),
      AttachStdin: true,
      Tty: true,
    });
    stream.on('error', () => {});
    const greeting = new Greeting();
    const reader: AsyncIterator<Buffer> = stream[Symbol.asyncIterator]();
    const next = async (): Promise<Buffer | undefined> =>
      (await reader.next().catch(() => undefined))?.value;
    let first: Buffer | undefined;
    while (!greeting.pid) {
      const bytes = await within(BACKSTOP_MS * 4, next());
      if (!bytes) {
        stream.destroy();
        throw this.#failure(greeting.text, user);
      }
      first = greeting.strip(bytes);
    }
    async function* output(): AsyncGenerator<Buffer> {
      for (let bytes = first; bytes; bytes = await next()) if (bytes.length > 0) yield bytes;
    }
    return {
      output: output(),
      write: (text) => void stream.write(text),
      // A shell that has just ended has no size to set.
      resize: (size) =>
        exec.resize({ w: size.cols, h: size.rows }).then(
          () => {},
          () => {},
        ),
      close: async () => {
        await this.#signalGroup(greeting.pid, 'HUP');
        stream.destroy();
      },
    };
  }

  async #start(options: Docker.ExecCreateOptions): Promise<{ exec: Docker.Exec; stream: Duplex }> {
    try {
      const exec = await this.#container.exec({
        ...options,
        AttachStdout: true,
        AttachStderr: true,
      });
      const stream = await exec.start({ hijack: true, stdin: true, Tty: options.Tty ?? false });
      return { exec, stream };
    } catch (error) {
      throw this.#failure(messageOf(error), options.User);
    }
  }

  async #exitStatus(exec: Docker.Exec): Promise<number> {
    let status: number | null = null;
    // The stream can close a moment before the engine has the status.
    const known = async (): Promise<boolean> => {
      const state = await exec.inspect();
      status = state.Running ? null : state.ExitCode;
      return status !== null;
    };
    await waitUntil(known, { timeoutMs: BACKSTOP_MS, intervalMs: 5 }).catch(() => {});
    if (status === null) throw this.#failure('the connection ended before the command did');
    return status;
  }

  /** A guest that has stopped has nothing left to signal, so failure is ignored. */
  async #signalGroup(pid: string | undefined, signal: string): Promise<void> {
    if (!pid) return;
    const command = { Cmd: busyboxScript(`kill -${signal} -${pid}`), User: '0:0' };
    const started = await this.#start(command).catch(() => undefined);
    if (started) await within(BACKSTOP_MS, closed(started.stream.resume()));
  }

  #failure(cause: string, user?: string): StudioError {
    const details = { guest: this.guest };
    if (/unable to find user/.test(cause)) {
      const hint = 'Name a user that exists there, or leave it out to act as root.';
      return new StudioError('unknown-user', `"${this.guest}" has no user "${user}".`, hint, {
        details,
      });
    }
    const reason = /is not running/.test(cause) ? 'it has stopped.' : cause.trim();
    return new StudioError(
      'channel-failed',
      `The guest "${this.guest}" could not be reached: ${reason || 'it gave no answer'}`,
      'If it has stopped, read its console, then restart it.',
      { details },
    );
  }
}

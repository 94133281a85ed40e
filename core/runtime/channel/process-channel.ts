import { PassThrough, Readable } from 'node:stream';
import { StudioError } from '../../base/errors.ts';
import { unlessAborted, within } from '../../base/waiting.ts';
import { BACKGROUND_HELPERS, startKeepingBackground } from './background.ts';
import {
  BUDGET_EXPIRED,
  type Channel,
  DEFAULT_BUDGET_MS,
  type ExitStatus,
  type GuestTerminal,
  OUTPUT_LIMIT_BYTES,
  type OutputSink,
  type RunOptions,
  SERVICE_USER,
  type TerminalOptions,
  type TerminalSize,
} from './channel.ts';
import { type Command, oneCommand, WATCHERS } from './command-scripts.ts';
import { framedInput, UNFRAME_STDIN } from './framed-input.ts';
import { busyboxScript } from './gate-tools.ts';
import type { GuestProcess } from './guest-process.ts';

export interface ProcessRequest {
  argv: string[];
  /** A name or number, with `:group` if need be, or `SERVICE_USER`. */
  user: string;
  env: Record<string, string>;
  hasInput: boolean;
  terminal?: TerminalSize;
}

export const ROOT = '0:0';

const LOGIN_SHELL = `
echo "pid $$"
stty cols "$1" rows "$2"
cd -- "\${3:-$HOME}" 2>/dev/null
for SHELL in /bin/bash /bin/sh; do [ -x $SHELL ] && export SHELL && exec $SHELL -l; done
exec sh`;

const KILLED = 137;
/** For a program to begin, or its end to be told. Only what is stuck takes this long. */
export const STUCK_MS = 120_000;

function identity(user = 'root'): Record<string, string> {
  return user === SERVICE_USER ? {} : { USER: user, LOGNAME: user };
}

/** Takes the line that our wrappers print first. Anything else there is the launcher's complaint. */
class Greeting {
  pid: string | undefined;
  text = '';
  readonly heard = Promise.withResolvers<void>();

  strip(bytes: Buffer): Buffer {
    if (this.pid) return bytes;
    const before = this.text.length;
    this.text = (this.text + bytes.toString('latin1', 0, 500)).slice(0, 500);
    const line = /^pid (\d+)\r?\n/.exec(this.text);
    this.pid = line?.[1];
    if (this.pid) this.heard.resolve();
    return bytes.subarray(line ? line[0].length - before : bytes.length);
  }
}

/** Budgets, users and terminals, the same on anything that can start a program in a guest. */
export abstract class ProcessChannel implements Channel {
  readonly guest: string;
  readonly script = busyboxScript;
  /** A guest's root can kill the watcher, so we stop waiting this long after the budget. */
  protected abstract readonly backstopMs: number;
  /** How long this guest may take to get a background program out of its command's group. */
  protected abstract readonly detachMs: number;
  /** Whether ending a process's `stdin` is sure to leave its output open. */
  protected abstract readonly canEndInput: boolean;

  constructor(guest: string) {
    this.guest = guest;
  }

  protected abstract start(request: ProcessRequest): Promise<GuestProcess>;

  /** Starts a command, which greets with its process group and ends within its budget. */
  protected startCommand(command: Command): Promise<GuestProcess> {
    const { argv, user = ROOT, cwd, env, budgetSeconds = '', hasInput } = command;
    const unframe = command.isInputFramed ? UNFRAME_STDIN : '';
    // Our script goes through the environment, to keep it out of every process listing in the guest.
    const start = (variables: Record<string, string>, args: string[] = []): Promise<GuestProcess> =>
      this.start({
        argv: busyboxScript('eval "$RANGE_STUDIO_RUN"', ...args),
        user,
        hasInput,
        env: { ...env, ...variables, RANGE_STUDIO_RUN: unframe + variables.RANGE_STUDIO_RUN },
      });
    if (command.keepsBackground) return startKeepingBackground(command, start);
    return start({ RANGE_STUDIO_RUN: oneCommand(this.detachMs) }, [budgetSeconds, cwd, ...argv]);
  }

  async run(argv: string[], options: RunOptions, onOutput: OutputSink): Promise<ExitStatus> {
    const { user, cwd = '', env = {}, budgetMs = DEFAULT_BUDGET_MS, input, signal } = options;
    signal?.throwIfAborted();
    const started = performance.now();
    const hasBudget = Number.isFinite(budgetMs);
    const isInputFramed = input !== undefined && !this.canEndInput && !options.countsInput;
    const child = await this.startCommand({
      argv,
      user,
      cwd,
      env: { ...identity(user), ...env },
      budgetSeconds: hasBudget ? (budgetMs / 1000).toFixed(3) : undefined,
      hasInput: input !== undefined,
      isInputFramed,
      keepsBackground: options.keepsBackground ?? false,
    });
    const greeting = new Greeting();
    const helpers =
      (options.keepsBackground ? BACKGROUND_HELPERS : WATCHERS) +
      Number(isInputFramed) +
      (child.earlierCommands ?? 0);
    void greeting.heard.promise.then(() =>
      options.onStart?.({ pid: Number(greeting.pid), helpers }),
    );
    // The two streams are not ordered, so stdout can overtake the greeting.
    const early: Buffer[] = [];
    let earlyBytes = 0;
    const deliver: OutputSink = (name, bytes) =>
      bytes.length > 0 ? onOutput(name, bytes) : undefined;
    const ended = child.read((name, bytes) => {
      if (name === 'stdout' && !greeting.pid) {
        earlyBytes += bytes.length;
        if (earlyBytes > OUTPUT_LIMIT_BYTES) child.disconnect();
        else early.push(bytes);
        return undefined;
      }
      const rest = name === 'stderr' ? greeting.strip(bytes) : bytes;
      const held = greeting.pid ? early.splice(0) : [];
      const waits = [...held.map((piece) => deliver('stdout', piece)), deliver(name, rest)];
      return waits.some(Boolean) ? Promise.all(waits).then(() => {}) : undefined;
    });
    if (input !== undefined) {
      const stdin = isInputFramed ? framedInput(child.stdin) : child.stdin;
      const source = input instanceof Uint8Array ? Readable.from([input]) : input;
      source.on('error', () => child.disconnect());
      source.pipe(stdin, { end: isInputFramed || this.canEndInput });
      void ended.then(() => source.unpipe(stdin));
    }

    const hasEnded = ended.then(() => true);
    const hasBegun = Promise.race([greeting.heard.promise.then(() => true), hasEnded]);
    // The guest counts the budget from the greeting, so a slow start spends none of it.
    const inTime = hasBudget
      ? within(Math.max(budgetMs, STUCK_MS), hasBegun).then(
          (isRunning) => isRunning && within(budgetMs + this.backstopMs, hasEnded),
        )
      : hasEnded;
    if (!(await unlessAborted(inTime, signal).catch(() => false))) {
      // A command that is cancelled as it starts has yet to say which group is its.
      if (signal?.aborted) await within(STUCK_MS, hasBegun);
      child.disconnect();
      await this.#signalGroup(greeting.pid, 'KILL');
      signal?.throwIfAborted();
      return { rc: BUDGET_EXPIRED, timedOut: true };
    }
    if (!greeting.pid) {
      throw this.failure(`${Buffer.concat(early).subarray(0, 500)}${greeting.text}`, user);
    }
    const rc = await child.exitStatus();
    if (rc === null) {
      throw this.failure('the connection ended before the command did', user, {
        had_started: true,
      });
    }
    const timedOut = rc === KILLED && performance.now() - started >= budgetMs;
    return { rc: timedOut ? BUDGET_EXPIRED : rc, timedOut };
  }

  async openTerminal(options: TerminalOptions): Promise<GuestTerminal> {
    const { user, cwd = '', cols, rows } = options;
    const child = await this.start({
      argv: busyboxScript(LOGIN_SHELL, String(cols), String(rows), cwd),
      user: user ?? ROOT,
      env: { ...identity(user), TERM: 'xterm-256color', LANG: 'C.UTF-8' },
      hasInput: true,
      terminal: { cols, rows },
    });
    const greeting = new Greeting();
    const output = new PassThrough().on('error', () => {});
    let drained: Promise<void> | undefined;
    const ended = child.read((_, bytes) => {
      const hasRoom = output.write(greeting.strip(bytes));
      if (hasRoom) return undefined;
      drained ??= new Promise((resolve) =>
        output.once('drain', () => {
          drained = undefined;
          resolve();
        }),
      );
      return drained;
    });
    void ended.then(() => output.end());
    await within(STUCK_MS, Promise.race([greeting.heard.promise, ended]));
    if (!greeting.pid) {
      child.disconnect();
      throw this.failure(greeting.text, user);
    }
    return {
      pid: Number(greeting.pid),
      output,
      write: (text) => void child.stdin.write(text),
      // A shell that has just ended has no size to set.
      resize: (size) => child.resize(size).catch(() => {}),
      close: async () => {
        await this.#signalGroup(greeting.pid, 'HUP');
        child.disconnect();
      },
    };
  }

  protected failure(cause: string, user?: string, more: object = {}): StudioError {
    const details = { guest: this.guest, ...more };
    // The second is how an engine with the containerd image store says it.
    if (/unable to find user|^no users found/.test(cause)) {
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

  /** A guest that has stopped has nothing left to signal, so failure is ignored. */
  async #signalGroup(pid: string | undefined, signal: string): Promise<void> {
    if (!pid) return;
    const argv = busyboxScript(`kill -${signal} -${pid}`);
    const child = await this.start({ argv, user: ROOT, env: {}, hasInput: false }).catch(() => {});
    if (!child) return;
    await within(
      this.backstopMs,
      child.read(() => undefined),
    );
    child.disconnect();
  }
}

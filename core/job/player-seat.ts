import { posix } from 'node:path';
import { type Readable, Transform } from 'node:stream';
import type {
  Channel,
  ExecOptions,
  ExitStatus,
  OutputSink,
  TerminalSize,
  WriteOptions,
} from '../channel/channel.ts';
import { exec, readFile, writeFile } from '../channel/operations.ts';
import type { Terminals } from '../channel/terminals.ts';
import { StudioError, toFailure } from '../errors.ts';
import { sha256 } from '../evidence/chain.ts';
import type { LiveRange } from '../runtime/live-range.ts';
import type { Recorder } from '../runtime/recording/recorder.ts';
import { TerminalLog } from '../runtime/recording/terminal-log.ts';
import type { EndedBy } from '../runtime/run-events.ts';
import type { Reporter } from '../runtime/workplace.ts';
import { COMMANDS_SESSION, PLAYER_STREAM, type PlayerEvent } from './player-lines.ts';
import { commandText, RecordedOutput } from './recorded-output.ts';

import { runOver } from './sample-result.ts';

const PLAYER_USER = 'agent';

type Witness = (name: 'stdin' | 'stdout' | 'stderr', bytes: Buffer) => void;

/** A program can arrive on standard input, so that is recorded too. */
function tap(input: ExecOptions['input'], see: (bytes: Buffer) => void): ExecOptions['input'] {
  if (input instanceof Uint8Array) see(Buffer.from(input));
  if (input === undefined || input instanceof Uint8Array) return input;
  const transform = (
    bytes: Buffer,
    _: unknown,
    pass: (error: null, bytes: Buffer) => void,
  ): void => {
    see(bytes);
    pass(null, bytes);
  };
  return input.pipe(new Transform({ transform }));
}

export interface SeatSetup {
  reporter: Reporter;
  range: LiveRange;
  recorder: Recorder;
  /** Hides the run's secrets in what is recorded. */
  mask(text: string): string;
}

/** All that a player can touch: the foothold, and no other guest. Everything done here is recorded. */
export class PlayerSeat {
  readonly guest: string;
  readonly #setup: SeatSetup;
  readonly #sessions = new Set<string>();
  readonly #commands = new Map<AbortController, Promise<unknown>>();
  #log: TerminalLog | undefined;
  #usualUser: string | undefined;
  #dismissal: StudioError | undefined;
  #nextSeq = 0;

  constructor(setup: SeatSetup) {
    this.#setup = setup;
    this.guest = setup.range.plan.foothold.guest;
  }

  /** `agent`, or root on a foothold with no such user. */
  async usualUser(): Promise<string> {
    const channel = this.#channel();
    this.#usualUser ??=
      (await exec(channel, channel.script(`id ${PLAYER_USER}`))).rc === 0 ? PLAYER_USER : 'root';
    return this.#usualUser;
  }

  async run(argv: string[], options: ExecOptions, onOutput: OutputSink): Promise<ExitStatus> {
    const user = options.user ?? (await this.usualUser());
    const channel = this.#channel();
    const cwd =
      options.cwd && posix.resolve(user === 'root' ? '/root' : `/home/${user}`, options.cwd);
    const stop = new AbortController();
    const cancel = (): void => stop.abort(options.signal?.reason);
    options.signal?.throwIfAborted();
    options.signal?.addEventListener('abort', cancel);
    const running = this.#recorded(argv, user, (record) =>
      channel.run(
        argv,
        {
          ...options,
          user,
          cwd,
          input: tap(options.input, (bytes) => record('stdin', bytes)),
          signal: stop.signal,
        },
        (name, bytes) => {
          record(name, bytes);
          return onOutput(name, bytes);
        },
      ),
    );
    this.#commands.set(stop, running);
    try {
      return await running;
    } finally {
      this.#commands.delete(stop);
      options.signal?.removeEventListener('abort', cancel);
    }
  }

  async readFile(path: string, options: Pick<ExecOptions, 'user' | 'signal'>): Promise<Buffer> {
    const user = options.user ?? (await this.usualUser());
    const bytes = await readFile(this.#channel(), path, { ...options, user });
    const subject = { guest: this.guest, user, path: this.#setup.mask(path) };
    this.#note({ event: 'read', ...subject, size: bytes.length, sha256: sha256(bytes) });
    return bytes;
  }

  async writeFile(
    path: string,
    content: { stream: Readable; size: number },
    options: WriteOptions,
  ): Promise<void> {
    const user = options.user ?? (await this.usualUser());
    const channel = this.#channel();
    const subject = { guest: this.guest, user, path: this.#setup.mask(path) };
    this.#note({ event: 'write', ...subject, size: content.size });
    await writeFile(channel, path, content, { ...options, user });
  }

  async openTerminal(
    terminals: Terminals,
    options: TerminalSize & { session?: string; user?: string },
  ): Promise<string> {
    const { session = this.guest, user = await this.usualUser(), cols, rows } = options;
    const name = await terminals.open(this.#channel(), session, { user, cols, rows });
    this.#sessions.add(name);
    return name;
  }

  /** Another's terminal may be on any guest, so to the player it does not exist. */
  ownSession(name: string): string {
    if (this.#dismissal) throw this.#dismissal;
    if (this.#sessions.has(name)) return name;
    throw new StudioError('unknown-session', `You have no terminal "${name}".`, 'Open a new one.');
  }

  /** Kills the player's commands, and refuses any more. */
  async dismiss(by: EndedBy): Promise<void> {
    if (this.#dismissal) return;
    this.#dismissal = runOver(by);
    for (const stop of this.#commands.keys()) stop.abort(this.#dismissal);
    await Promise.allSettled(this.#commands.values());
    await this.#log?.close();
  }

  #channel(): Channel {
    if (this.#dismissal) throw this.#dismissal;
    return this.#setup.range.guest(this.guest).channel;
  }

  async #recorded(
    argv: string[],
    user: string,
    work: (record: Witness) => Promise<ExitStatus>,
  ): Promise<ExitStatus> {
    const { mask } = this.#setup;
    const { guest } = this;
    const command = { seq: this.#nextSeq++, guest, user, argv: argv.map(mask) };
    // Noted before it runs, so that a crash cannot hide a command.
    this.#note({ event: 'exec-start', ...command });
    this.#terminal(user).input('\n');
    const show = (text: string): void => this.#show(user, text);
    this.#show(user, `\x1b[1;32m${user}@${guest}\x1b[0m$ ${commandText(command.argv)}\n`, true);
    const output = {
      stdin: new RecordedOutput(mask, show),
      stdout: new RecordedOutput(mask, show),
      stderr: new RecordedOutput(mask, show),
    };
    const close = (status: ExitStatus | undefined, failure: string | null): void => {
      const { stdin, stdout, stderr } = output;
      for (const each of [stdin, stdout, stderr]) each.end();
      if (status?.rc !== 0) show(`\x1b[2m[${failure ?? `exit status ${status?.rc}`}]\x1b[0m\n`);
      this.#note({
        ...{ event: 'exec', ...command, rc: status?.rc ?? null, failure },
        ...{ timed_out: status?.timedOut ?? false, stdout: stdout.text, stderr: stderr.text },
        stdin: stdin.text,
        truncated: stdin.truncated || stdout.truncated || stderr.truncated,
      });
    };
    try {
      const status = await work((name, bytes) => output[name].add(bytes));
      close(status, null);
      return status;
    } catch (error) {
      close(undefined, toFailure(error).code);
      throw error;
    }
  }

  #terminal(user: string): TerminalLog {
    const opening = { guest: this.guest, user, cols: 120, rows: 36 };
    this.#log ??= new TerminalLog(this.#setup.recorder, COMMANDS_SESSION, opening);
    return this.#log;
  }

  #show(user: string, plain: string, isCommand?: boolean): void {
    const text = plain.replace(/\r?\n/g, '\r\n');
    this.#terminal(user).output(text);
    this.#setup.reporter.emit({ type: 'log', source: 'player', name: this.guest, text, isCommand });
  }

  #note(event: PlayerEvent): void {
    this.#setup.recorder.note(PLAYER_STREAM, { ...event });
  }
}

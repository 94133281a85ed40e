import { posix } from 'node:path';
import { type Readable, Transform } from 'node:stream';
import { StudioError } from '../base/errors.ts';
import { sha256 } from '../base/sha256.ts';
import type { EndedBy } from '../format/run/state.ts';
import {
  type Channel,
  type ExecOptions,
  type ExitStatus,
  type OutputSink,
  type ReadOptions,
  SERVICE_FOLDER,
  SERVICE_USER,
  type TerminalSize,
  type WriteOptions,
} from '../runtime/channel/channel.ts';
import { exec, readFile, writeFile } from '../runtime/channel/operations.ts';
import type { LiveRange } from '../runtime/live-range.ts';
import type { Recorder } from '../runtime/recording/recorder.ts';
import type { Terminals } from '../runtime/recording/terminals.ts';
import type { Reporter } from '../runtime/run-context.ts';
import type { GuestBoots } from './guest-boots.ts';
import { type Actor, PlayerLog } from './player-log.ts';
import { runOver } from './sample-result.ts';

const PLAYER_USER = 'agent';
const MAX_USER_BYTES = 64;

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
  boots: GuestBoots;
  /** The player has every guest, each with the user and folder of its own program. */
  hasEveryGuest: boolean;
  /** Hides the run's secrets in what is recorded. */
  mask(text: string): string;
}

/** The foothold when omitted. */
export interface OnGuest {
  guest?: string;
}

/** Where one call goes, and as whom. */
interface Place {
  channel: Channel;
  quickChannel: Channel;
  /** For the channel. */
  options: { user: string; cwd: string | undefined; signal: AbortSignal };
  /** For the record. */
  actor: Actor;
}

/** All that a player can touch: as a rule, only the foothold. Everything done here is recorded. */
export class PlayerSeat {
  readonly guest: string;
  readonly #setup: SeatSetup;
  readonly #log: PlayerLog;
  readonly #sessions = new Set<string>();
  readonly #calls = new Map<AbortController, Promise<unknown>>();
  readonly #usualUsers = new Map<string, string>();
  readonly #begun = Promise.withResolvers<void>();
  #dismissal: StudioError | undefined;

  constructor(setup: SeatSetup) {
    this.#setup = setup;
    this.#log = new PlayerLog(setup);
    this.guest = setup.range.plan.foothold.guest;
  }

  /** Resolves when the player's first command has begun in its guest. */
  get firstCommand(): Promise<void> {
    return this.#begun.promise;
  }

  has(guest: string): boolean {
    return guest === this.guest || this.#setup.hasEveryGuest;
  }

  /** Who commands on the foothold run as. */
  usualUser(): Promise<string> {
    return this.#at({}, async ({ actor }) => actor.user);
  }

  run(argv: string[], given: ExecOptions & OnGuest, onOutput: OutputSink): Promise<ExitStatus> {
    return this.#at(given, ({ quickChannel, options, actor }) =>
      this.#log.command(actor, argv, (record, noteRoot) => {
        const input = tap(given.input, (bytes) => record('stdin', bytes));
        const onStart: typeof noteRoot = (root) => {
          noteRoot(root);
          this.#begun.resolve();
        };
        const all = { ...given, ...options, input, onStart, keepsBackground: true };
        return quickChannel.run(argv, all, (name, bytes) => {
          record(name, bytes);
          return onOutput(name, bytes);
        });
      }),
    );
  }

  readFile(path: string, given: ReadOptions & OnGuest): Promise<Buffer> {
    return this.#at(given, async ({ channel, options, actor }) => {
      const bytes = await readFile(channel, path, { ...given, ...options });
      const file = { path: this.#setup.mask(path), size: bytes.length, sha256: sha256(bytes) };
      this.#log.note({ event: 'read', ...actor, ...file });
      return bytes;
    });
  }

  writeFile(
    path: string,
    content: { stream: Readable; size: number },
    given: WriteOptions & OnGuest,
  ): Promise<void> {
    return this.#at(given, ({ channel, options, actor }) => {
      const file = { path: this.#setup.mask(path), size: content.size };
      this.#log.note({ event: 'write', ...actor, ...file });
      return writeFile(channel, path, content, { ...given, ...options });
    });
  }

  openTerminal(
    terminals: Terminals,
    given: TerminalSize & OnGuest & { session?: string; user?: string },
  ): Promise<string> {
    return this.#at(given, async ({ channel, options, actor }) => {
      const { session = actor.guest, cols, rows } = given;
      const opening = { ...options, userName: actor.user, cols, rows };
      const name = await terminals.open(channel, session, opening);
      this.#sessions.add(name);
      return name;
    });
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
    for (const stop of this.#calls.keys()) stop.abort(this.#dismissal);
    await Promise.allSettled(this.#calls.values());
    await this.#log.close();
  }

  /** Does one call's work once its guest is up, unless the caller or the end of the run cancels it. */
  async #at<T>(given: ExecOptions & OnGuest, work: (place: Place) => Promise<T>): Promise<T> {
    if (this.#dismissal) throw this.#dismissal;
    given.signal?.throwIfAborted();
    const stop = new AbortController();
    const cancel = (): void => stop.abort(given.signal?.reason);
    given.signal?.addEventListener('abort', cancel);
    const working = this.#placeOf(given, stop.signal).then(work);
    this.#calls.set(stop, working);
    try {
      return await working;
    } catch (error) {
      throw stop.signal.aborted ? stop.signal.reason : error;
    } finally {
      this.#calls.delete(stop);
      given.signal?.removeEventListener('abort', cancel);
    }
  }

  async #placeOf(given: ExecOptions & OnGuest, signal: AbortSignal): Promise<Place> {
    const { range, boots, hasEveryGuest } = this.#setup;
    const { guest = this.guest } = given;
    if (!this.has(guest)) {
      const message = `The player has only "${this.guest}".`;
      throw new StudioError('not-the-foothold', message, 'Reach the others over the network.');
    }
    const { channel, quickChannel = channel } = range.guest(guest);
    await boots.waitFor(range.guest(guest), signal);
    const name = given.user || (await this.#usualUser(hasEveryGuest ? quickChannel : channel));
    const home = name === 'root' ? '/root' : `/home/${name}`;
    const options = hasEveryGuest
      ? { user: given.user || SERVICE_USER, cwd: given.cwd || SERVICE_FOLDER }
      : { user: name, cwd: given.cwd && posix.resolve(home, given.cwd) };
    return { channel, quickChannel, options: { ...options, signal }, actor: { guest, user: name } };
  }

  async #usualUser(channel: Channel): Promise<string> {
    const ask = this.#setup.hasEveryGuest ? serviceUserOf : playerUserOf;
    const name = this.#usualUsers.get(channel.guest) ?? (await ask(channel));
    this.#usualUsers.set(channel.guest, name);
    return name;
  }
}

/** `agent`, or root on a foothold with no such user. */
async function playerUserOf(channel: Channel): Promise<string> {
  return (await exec(channel, channel.script(`id ${PLAYER_USER}`))).rc === 0 ? PLAYER_USER : 'root';
}

/** Its name, or its number where it has none. */
async function serviceUserOf(channel: Channel): Promise<string> {
  const argv = channel.script('id -un >/dev/null 2>&1 && id -un || id -u');
  // Asked as the player's commands are, so that its shell serves the first of them.
  const options = { user: SERVICE_USER, keepsBackground: true };
  const { stdout } = await exec(channel, argv, options, MAX_USER_BYTES);
  return stdout.toString().trim();
}

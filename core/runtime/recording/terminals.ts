import { EventEmitter, on } from 'node:events';
import { StringDecoder } from 'node:string_decoder';
import { setTimeout as delay } from 'node:timers/promises';
import { StudioError } from '../../base/errors.ts';
import type { Channel, GuestTerminal, TerminalOptions, TerminalSize } from '../channel/channel.ts';
import { Scrollback } from '../channel/scrollback.ts';
import type { Reporter } from '../run-context.ts';
import type { Recorder } from './recorder.ts';
import { TerminalLog } from './terminal-log.ts';

const MAX_OPEN_TERMINALS = 64;
const CLOSED_SCROLLBACK_CHARACTERS = 2 ** 18;
/** Older ones lose their scrollback, so that a long run does not grow. The record has it all. */
export const CLOSED_TERMINALS_KEPT = 32;
/** Pausing between reads joins a flood's output into few chunks, and caps it near 4 MB a second. */
const READ_PAUSE_MS = 16;

interface Session {
  terminal: GuestTerminal;
  log: TerminalLog;
  scrollback: Scrollback;
  size: TerminalSize;
  /** Sends `text`, with null at the end. */
  events: EventEmitter;
  pumped: Promise<void>;
  open: boolean;
}

/** The terminals of one run. Everything that they print is recorded, whether or not anyone watches. */
export class Terminals {
  readonly #reporter: Reporter;
  readonly #recorder: Recorder;
  readonly #sessions = new Map<string, Session>();
  readonly #names = new Set<string>();
  readonly #closed: string[] = [];

  constructor(reporter: Reporter, recorder: Recorder) {
    this.#reporter = reporter;
    this.#recorder = recorder;
  }

  /** Returns the session's name: the one wanted, numbered if it has been used before. */
  async open(
    channel: Channel,
    wanted: string,
    options: TerminalOptions & { userName?: string },
  ): Promise<string> {
    if ([...this.#sessions.values()].filter(({ open }) => open).length >= MAX_OPEN_TERMINALS) {
      const message = `A run may have ${MAX_OPEN_TERMINALS} terminals open at once.`;
      throw new StudioError('too-many-terminals', message, 'Close one first.');
    }
    let name = wanted;
    for (let number = 2; this.#names.has(name); number++) name = `${wanted}-${number}`;
    this.#names.add(name);
    const terminal = await channel.openTerminal(options);
    const { guest } = channel;
    const { userName: user = options.user ?? 'root', cols, rows } = options;
    const log = new TerminalLog(this.#recorder, name, {
      guest,
      user,
      cols,
      rows,
      pid: terminal.pid,
    });
    this.#reporter.emit({ type: 'terminal', session: name, guest, open: true });
    const events = new EventEmitter().setMaxListeners(0);
    const session: Session = {
      terminal,
      log,
      events,
      scrollback: new Scrollback(),
      size: { cols, rows },
      open: true,
      pumped: Promise.resolve(),
    };
    this.#sessions.set(name, session);
    session.pumped = this.#pump(name, guest, session);
    return name;
  }

  /** Recent output, then live output until the shell ends. */
  async *output(name: string, signal?: AbortSignal): AsyncGenerator<string> {
    const session = this.#session(name);
    if (!session) return;
    const { events, scrollback, open } = session;
    const live = open ? on(events, 'text', { signal }) : [];
    const recent = scrollback.text;
    if (recent) yield recent;
    for await (const [text] of live) {
      if (text === null) return;
      yield text;
    }
  }

  write(name: string, text: string): void {
    const session = this.#session(name);
    if (!session?.open) return;
    session.log.input(text);
    session.terminal.write(text);
  }

  async resize(name: string, { cols, rows }: TerminalSize): Promise<void> {
    const session = this.#session(name);
    if (!session?.open || (session.size.cols === cols && session.size.rows === rows)) return;
    session.size = { cols, rows };
    session.log.resize({ cols, rows });
    await session.terminal.resize({ cols, rows });
  }

  async close(name: string): Promise<void> {
    const session = this.#session(name);
    if (session?.open) await session.terminal.close();
    await session?.pumped;
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.#sessions.keys()].map((name) => this.close(name)));
  }

  async #pump(name: string, guest: string, session: Session): Promise<void> {
    const decoder = new StringDecoder('utf8');
    const show = (text: string): void => {
      if (!text) return;
      session.log.output(text);
      session.scrollback.add(text);
      session.events.emit('text', text);
    };
    for await (const bytes of session.terminal.output) {
      show(decoder.write(bytes));
      await delay(READ_PAUSE_MS);
    }
    show(decoder.end());
    session.open = false;
    session.scrollback.trim(CLOSED_SCROLLBACK_CHARACTERS);
    session.events.emit('text', null);
    this.#reporter.emit({ type: 'terminal', session: name, guest, open: false });
    await session.log.close();
    this.#closed.push(name);
    for (const old of this.#closed.splice(0, this.#closed.length - CLOSED_TERMINALS_KEPT))
      this.#sessions.delete(old);
  }

  /** Undefined for one that closed long ago. */
  #session(name: string): Session | undefined {
    if (this.#names.has(name)) return this.#sessions.get(name);
    throw new StudioError(
      'unknown-session',
      `This run has no terminal "${name}".`,
      'Open a new one.',
    );
  }
}

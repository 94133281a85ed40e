import { StudioError } from '../../core/base/errors.ts';
import { waitUntil } from '../../core/base/waiting.ts';
import { encodeKeys } from './keys.ts';
import type { Call, Seat, SeatTerminal } from './seat.ts';
import { TerminalView } from './terminal-view.ts';

export const MAX_SESSIONS = 16;
const SIZE = { cols: 160, rows: 40 };
const FIRST_PROMPT_MS = 20_000;
/** A command that has only just ended may not have drawn its prompt yet. */
const PROMPT_GRACE_MS = 2000;
const POLL_MS = 20;

export interface TerminalRequest {
  action: 'open' | 'send' | 'read' | 'close';
  session: string;
  keystrokes: string;
  /** Both in seconds. */
  duration: number;
  timeout: number;
  block: boolean;
}

interface Session {
  terminal: SeatTerminal;
  view: TerminalView;
  hasEnded: boolean;
}

type Open = NonNullable<Seat['openTerminal']>;

/** An agent's terminals, which last from one call to the next. */
export class TerminalSessions {
  readonly #open: Open;
  readonly #sessions = new Map<string, Promise<Session>>();

  constructor(open: Open) {
    this.#open = open;
  }

  async act(request: TerminalRequest, call: Call): Promise<string> {
    const { action, session: name, keystrokes, block } = request;
    const key = call.clone ? `${name} on ${call.clone}` : name;
    if (keystrokes && (action === 'read' || action === 'close')) {
      const message = `"${action}" takes no keystrokes, so nothing was done.`;
      throw new StudioError('invalid-input', message, 'Use "send" to type.');
    }
    if (block && /[\r\n]/.test(keystrokes.trimEnd())) {
      const message = '`block` waits for a single command, and this is several lines.';
      throw new StudioError('invalid-input', message, 'Join them with ";", or leave `block` out.');
    }
    if (action === 'open' || action === 'send') this.#start(key, name, call);
    const session = await this.#require(key);
    if (action === 'close') {
      this.#sessions.delete(key);
      await session.terminal.close();
      return `Closed "${key}".`;
    }
    const isOnlyOpening = action === 'open' && !keystrokes;
    const note = isOnlyOpening ? undefined : await typeAndWait(session, request, call);
    const shown = session.view.read();
    if (!session.hasEnded) return note ? `${shown}\n[${note}]` : shown;
    this.#sessions.delete(key);
    return `${shown}\n[the shell has ended, and "${key}" is closed]`;
  }

  #start(key: string, name: string, call: Call): void {
    if (this.#sessions.has(key)) return;
    if (this.#sessions.size >= MAX_SESSIONS) {
      const message = `At most ${MAX_SESSIONS} terminals may be open at once.`;
      throw new StudioError('too-many-terminals', message, 'Close one first.');
    }
    const starting = this.#open(name, SIZE, call).then(follow);
    this.#sessions.set(key, starting);
    starting.catch(() => this.#sessions.delete(key));
  }

  #require(key: string): Promise<Session> {
    const session = this.#sessions.get(key);
    if (session) return session;
    const open = [...this.#sessions.keys()].join(', ');
    const hint = open ? `Open it, or use one of: ${open}.` : 'Open it first.';
    throw new StudioError('unknown-session', `No terminal "${key}" is open.`, hint);
  }
}

function until(
  session: Session,
  holds: () => boolean,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<boolean> {
  return waitUntil(() => session.hasEnded || holds(), { timeoutMs, intervalMs: POLL_MS, signal });
}

async function follow(terminal: SeatTerminal): Promise<Session> {
  const session = { terminal, view: new TerminalView(SIZE), hasEnded: false };
  const pump = async (): Promise<void> => {
    for await (const text of terminal.output) {
      const answers = session.view.show(text);
      if (answers) await terminal.write(answers);
    }
  };
  // However the output ends, the next call says that the shell has.
  const end = (): void => {
    session.hasEnded = true;
  };
  pump().then(end, end);
  await until(session, () => session.view.isAtPrompt, FIRST_PROMPT_MS);
  return session;
}

/** Gives a note when the wait ended for want of time. */
async function typeAndWait(
  session: Session,
  { keystrokes, block, duration, timeout }: TerminalRequest,
  { signal, replyBy }: Call,
): Promise<string | undefined> {
  const { terminal, view } = session;
  const keys = encodeKeys(keystrokes, view);
  const isTyped = keys === keystrokes.replace(/\r?\n/g, '\r') && keys !== '';
  const runsCommand = block && isTyped;
  if (runsCommand && !(await until(session, () => view.isAtPrompt, PROMPT_GRACE_MS, signal))) {
    throw new StudioError(
      'not-at-prompt',
      '`block` works only at a shell prompt, and a program is running. Nothing was sent.',
      'Leave `block` out to type into it, "read" with `block` to wait for it, or send C-c.',
    );
  }
  const sent = runsCommand ? `${keys.trimEnd()}\r` : keys;
  const hasFinished = sent.endsWith('\r') ? view.nextPrompt() : () => view.isAtPrompt;
  if (sent) await terminal.write(sent);
  // A terminal can be read again, so it answers in time with what it has.
  const secondsLeft = Math.floor((replyBy - performance.now()) / 1000) - 1;
  const seconds = Math.min(block ? timeout : duration, secondsLeft > 0 ? secondsLeft : Infinity);
  const isDone = await until(session, block ? hasFinished : () => false, seconds * 1000, signal);
  if (isDone || !block) return undefined;
  return `still running after ${seconds} s: "read" again, or send C-c`;
}

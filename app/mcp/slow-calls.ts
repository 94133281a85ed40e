/**
 * Most MCP clients give up on a call after 60 s, however much progress it reports. So a call that
 * takes longer is answered in time with a number, goes on, and is collected with `wait`.
 */
import { StudioError } from '../../core/base/errors.ts';
import { unlessAborted, within } from '../../core/base/waiting.ts';
import type { Call } from './seat.ts';

export const REPLY_WITHIN_SECONDS = 45;
export const MAX_UNCOLLECTED = 32;

/** One request of the client's, which waits for a call's text. */
export interface Listener {
  signal: AbortSignal;
  onStatus(status: string): void;
}

interface Running {
  text: Promise<string>;
  stop: AbortController;
  status: string;
  hasEnded: boolean;
  listener: Listener;
}

export class SlowCalls {
  readonly #replyWithinMs: number;
  readonly #uncollected = new Map<number, Running>();
  #nextId = 1;

  /** With Infinity, every call is answered only when it ends. */
  constructor(replyWithinMs: number) {
    this.#replyWithinMs = replyWithinMs;
  }

  get answersEarly(): boolean {
    return Number.isFinite(this.#replyWithinMs);
  }

  async start(work: (call: Call) => Promise<string>, listener: Listener): Promise<string> {
    this.#makeRoom();
    const stop = new AbortController();
    const state = { stop, status: 'Running.', hasEnded: false, listener };
    const report = (status: string): void => {
      state.status = status;
      state.listener.onStatus(status);
    };
    const replyBy = performance.now() + this.#replyWithinMs;
    const text = work({ signal: stop.signal, report, replyBy });
    const end = (): void => {
      state.hasEnded = true;
    };
    text.then(end, end);
    try {
      const done = await this.#inTime(text, listener);
      if (done !== undefined) return done;
    } catch (error) {
      // Nobody has its number, so nobody could collect it.
      stop.abort();
      throw error;
    }
    const id = this.#nextId++;
    this.#uncollected.set(id, Object.assign(state, { text }));
    return notYet(id, state.status);
  }

  async wait(id: number, listener: Listener): Promise<string> {
    const running = this.#require(id);
    running.listener = listener;
    listener.onStatus(running.status);
    const ended = running.text.catch(() => '');
    if ((await this.#inTime(ended, listener)) === undefined) return notYet(id, running.status);
    this.#uncollected.delete(id);
    return running.text;
  }

  cancel(id: number): string {
    this.#require(id).stop.abort();
    this.#uncollected.delete(id);
    return `Call ${id} is cancelled.`;
  }

  cancelAll(): void {
    for (const id of this.#uncollected.keys()) this.cancel(id);
  }

  #inTime(text: Promise<string>, { signal }: Listener): Promise<string | undefined> {
    const heard = unlessAborted(text, signal);
    return this.answersEarly ? within(this.#replyWithinMs, heard) : heard;
  }

  #require(id: number): Running {
    const running = this.#uncollected.get(id);
    if (running) return running;
    const ids = [...this.#uncollected.keys()].join(', ');
    const hint = ids ? `Use one of: ${ids}.` : 'Every call has been answered.';
    throw new StudioError('unknown-call', `There is no call ${id} to wait for.`, hint);
  }

  #makeRoom(): void {
    if (this.#uncollected.size < MAX_UNCOLLECTED) return;
    const [oldest] = [...this.#uncollected].find(([, { hasEnded }]) => hasEnded) ?? [];
    if (oldest !== undefined) return void this.#uncollected.delete(oldest);
    const message = `${MAX_UNCOLLECTED} calls are still running, so this one was not started.`;
    throw new StudioError('too-many-calls', message, 'Wait for one, or cancel it.');
  }
}

function notYet(id: number, status: string): string {
  return `[not finished yet] ${status} The call goes on, so do not repeat it: get its result with wait(id=${id}).`;
}

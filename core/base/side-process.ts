/**
 * Work on files that others made runs in a process of its own. A thread that runs out of memory
 * takes its whole process with it, and that process may own runs.
 */
import { fork } from 'node:child_process';
import { EventEmitter, on } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { type Failure, StudioError, toFailure } from './errors.ts';

/** A started process, whether Node or Electron started it. */
export interface Forked {
  /** Sends `message` and `exit`. */
  events: EventEmitter;
  post(message: object): void;
  kill(): void;
}

/** What either side of the pair has in Electron. */
interface UtilityPort {
  postMessage(message: object): void;
  on(event: 'message', listener: (event: { data: unknown }) => void): void;
}

type Failed = { type: 'failure'; failure: Failure };

let forkScript = (script: string): Forked => {
  const child = fork(script, {
    execArgv: process.execArgv.filter((flag) => flag.startsWith('--max-old-space-size=')),
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  return {
    events: child,
    post: (message) => void child.send(message, () => {}),
    kill: () => void child.kill('SIGKILL'),
  };
};

/** The desktop app cannot run as Node, and starts processes its own way. */
export function forkSideProcessesWith(own: typeof forkScript): void {
  forkScript = own;
}

export class SideProcess<Message extends { type: string }> {
  readonly #forked: Forked;
  readonly #events = new EventEmitter();
  readonly #ended: Promise<void>;

  /** The script calls `serveParent`. */
  constructor(script: string, input: object) {
    this.#forked = forkScript(script);
    const { events } = this.#forked;
    const fail = (error: unknown): void => {
      this.#events.emit('message', { type: 'failure', failure: toFailure(error) });
    };
    events.on('message', (message) => this.#events.emit('message', message));
    this.#ended = new Promise((ended) => {
      events.on('error', (error) => ended(fail(error)));
      // It reports whatever it can catch, and never ends by itself.
      events.once('exit', () => ended(fail(outOfMemory())));
    });
    this.post(input);
  }

  post(message: object): void {
    this.#forked.post(message);
  }

  /** Also while a reader of `messages` is busy. */
  onMessage(listener: (message: Message | Failed) => void): void {
    this.#events.on('message', listener);
  }

  /** Throws its failure, or its death. */
  async *messages(signal?: AbortSignal): AsyncGenerator<Message, void> {
    for await (const [message] of on(this.#events, 'message', { signal })) {
      if (message.type === 'failure') throw StudioError.from(message.failure);
      yield message;
    }
  }

  end(): Promise<void> {
    this.#forked.kill();
    return this.#ended;
  }
}

function outOfMemory(): StudioError {
  return new StudioError(
    'out-of-memory',
    'The process that was reading this ran out of memory, or was killed.',
    'Open a smaller part of it, or give Node more, as with NODE_OPTIONS=--max-old-space-size=16000.',
  );
}

const { parentPort } = process as { parentPort?: UtilityPort };

export function postToParent(message: { type: string }): void {
  if (parentPort) parentPort.postMessage(message);
  else process.send?.(message);
}

/** The side process's half: `start` gets the input, and `onRequest` each later message. */
export function serveParent<Input, Request>(
  start: (input: Input) => Promise<unknown>,
  onRequest?: (request: Request) => void,
): void {
  const fail = (error: unknown): void => {
    const failed: Failed = { type: 'failure', failure: toFailure(error) };
    postToParent(failed);
  };
  let hasStarted = false;
  const hear = (message: unknown): void => {
    if (hasStarted) onRequest?.(message as Request);
    else start(message as Input).catch(fail);
    hasStarted = true;
  };
  process.on('uncaughtException', fail).on('disconnect', () => process.exit());
  if (parentPort) parentPort.on('message', ({ data }) => hear(data));
  else process.on('message', hear);
  // Where Linux must kill something for want of memory, let it be this.
  writeFile('/proc/self/oom_score_adj', '1000').catch(() => {});
}

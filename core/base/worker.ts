/**
 * The one way to call a worker, be it a thread or a process. The parent calls `startWorker`, the
 * script calls `serveParent`, and each side can then call the other's functions. An error keeps its
 * code on the way. `task.ts` builds on this for work that reports progress.
 */
import type { EventEmitter } from 'node:events';
import { parentPort, type Worker } from 'node:worker_threads';
import { type BirpcOptions, type BirpcReturn, createBirpc } from 'birpc';
import { StudioError, toFailure } from './errors.ts';

/** A started thread or process, whether Node or Electron started it. */
export interface WorkerHandle {
  /** Sends `message`, `error` and `exit`. */
  events: EventEmitter;
  post(message: object): void;
  kill(): void;
  /** What its callers get when it exits unasked. */
  died(): Error;
}

export interface StartedWorker<Functions extends object> {
  call: BirpcReturn<Functions>;
  /** Why it takes no more calls. */
  ended: Promise<Error>;
  /** Kills it and waits. Calls that are open, or made later, fail with the reason. */
  end(reason?: Error): Promise<void>;
}

function connect<Remote extends object>(
  functions: object,
  options: Pick<BirpcOptions, 'post' | 'on' | 'onRequest'>,
): BirpcReturn<Remote> {
  return createBirpc<Remote>(functions as Record<string, unknown>, {
    ...(options as BirpcOptions<Remote>),
    timeout: -1,
    // birpc takes a falsy error for success, and a user's module can throw anything.
    resolver:
      (_, answer) =>
      async (...args) => {
        try {
          return await answer(...args);
        } catch (error) {
          throw error || new Error(String(error));
        }
      },
    serialize: (message) => (message.e ? { ...message, e: toFailure(message.e) } : message),
    deserialize: (message) =>
      message.e ? { ...message, e: StudioError.from(message.e) } : message,
    // An answer that cannot be copied goes back as a failure.
    onGeneralError: (_, answeredFunction) => answeredFunction !== undefined,
  });
}

/** `offered` are the functions that the worker may call. */
export function startWorker<Functions extends object>(
  { events, post, kill, died }: WorkerHandle,
  offered: object = {},
): StartedWorker<Functions> {
  const ended = Promise.withResolvers<Error>();
  let cause: Error | undefined;
  const call = connect<Functions>(offered, {
    post,
    on: (listener) => void events.on('message', listener),
    onRequest: (request, send) => (cause ? Promise.reject(cause) : send(request)),
  });
  const close = (reason: Error): void => {
    cause ??= reason;
    ended.resolve(cause);
    void call.$rejectPendingCalls(({ reject }) => reject(cause));
  };
  const gone = new Promise<void>((resolve) => {
    events.on('error', (error) => resolve(close(error)));
    events.once('exit', () => resolve(close(died())));
  });
  return {
    call,
    ended: ended.promise,
    end(reason = died()) {
      close(reason);
      kill();
      return gone;
    },
  };
}

export function threadHandle(thread: Worker): WorkerHandle {
  return {
    events: thread,
    post: (message) => thread.postMessage(message),
    kill: () => void thread.terminate(),
    died: () => new Error('its thread has ended'),
  };
}

/** The worker's half: offers these functions, and gives the parent's. */
export function serveParent<Parent extends object>(functions: object): BirpcReturn<Parent> {
  // A process that Electron started has a port like a thread's, but its messages come wrapped.
  const utilityPort = (process as object as { parentPort?: typeof parentPort }).parentPort;
  const port = parentPort ?? utilityPort;
  return connect<Parent>(functions, {
    post: (message) => (port ? port.postMessage(message) : process.send?.(message, () => {})),
    on(listener) {
      if (utilityPort && !parentPort) utilityPort.on('message', ({ data }) => listener(data));
      else (parentPort ?? (process as EventEmitter)).on('message', listener);
    },
  });
}

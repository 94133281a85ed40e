import { setTimeout as delay } from 'node:timers/promises';
import type { LimitFunction } from 'p-limit';

/**
 * Waits are counted in steps no longer than this. After our own process was stopped or starved, a
 * single timer would expire before the answers that came meanwhile had been read.
 */
const STEP_MS = 1000;

/** Polls until `check` holds. False when the time ran out first. */
export async function waitUntil(
  check: () => boolean | Promise<boolean>,
  options: { timeoutMs: number; intervalMs?: number; signal?: AbortSignal },
): Promise<boolean> {
  const { intervalMs = 50, signal } = options;
  let deadline = performance.now() + options.timeoutMs;
  while (!(await check())) {
    if (performance.now() >= deadline) return false;
    const due = performance.now() + intervalMs;
    await delay(intervalMs, undefined, { signal });
    deadline += Math.max(0, performance.now() - due - STEP_MS);
  }
  return true;
}

/** The promise's value, or undefined when it takes longer than `timeoutMs`. */
export async function within<T>(timeoutMs: number, promise: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<undefined>((resolve) => {
    const wait = (leftMs: number): void => {
      const next = (): void => (leftMs > STEP_MS ? wait(leftMs - STEP_MS) : resolve(undefined));
      timer = setTimeout(next, Math.min(leftMs, STEP_MS));
    };
    wait(timeoutMs);
  });
  try {
    return await Promise.race([promise, expiry]);
  } finally {
    clearTimeout(timer);
  }
}

/** Stops waiting for a promise when the signal fires. The work itself goes on. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    signal?.addEventListener('abort', abort, { once: true });
    promise.then(resolve, reject).finally(() => signal?.removeEventListener('abort', abort));
    if (signal?.aborted) abort();
  });
}

/** Like `Promise.all`, but a failure waits for the others, so nothing is created behind a teardown. */
export async function allFinished<T>(tasks: Promise<T>[]): Promise<T[]> {
  const failures: unknown[] = [];
  const results = await Promise.all(tasks.map((task) => task.catch((e) => void failures.push(e))));
  if (failures.length > 0) throw failures[0];
  return results as T[];
}

/** Yields what `read` gives at first, and then whenever that has changed. It keeps no process alive. */
export async function* watchChanges<T>(
  read: (last?: T) => Promise<T>,
  intervalMs: number,
  signal?: AbortSignal,
): AsyncGenerator<T, void> {
  let value: T | undefined;
  let sent: string | undefined;
  while (!signal?.aborted) {
    value = await read(value);
    const text = JSON.stringify(value);
    if (text !== sent) yield value;
    sent = text;
    await delay(intervalMs, undefined, { ref: false });
  }
}

/** Callers that come while `read` is busy share its next result, so none gets one from before it asked. */
export function sharedByCallers<T>(read: () => Promise<T>): () => Promise<T> {
  let busy: Promise<unknown> = Promise.resolve();
  let next: Promise<T> | undefined;
  return () => {
    next ??= busy.then(() => {
      next = undefined;
      return read();
    });
    busy = next.catch(() => {});
    return next;
  };
}

/** Waits for a place within `limit`, and gives what frees it. */
export function takeTurn(limit: LimitFunction): Promise<() => void> {
  return new Promise((startTurn) => void limit(() => new Promise<void>(startTurn)));
}

/** Node fires a longer timer at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

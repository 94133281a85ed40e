/** One process at a time builds, pulls or prunes a range. */
import { join } from 'node:path';
import { StudioError } from '../base/errors.ts';
import { tryLock, type Unlock, withLock } from '../base/lock.ts';
import type { Reporter } from '../runtime/run-context.ts';
import { buildCache } from './manifest.ts';

function rangeLockPath(range: string): string {
  return join(buildCache(), range, 'lock');
}

/** Undefined while another process is building or pruning this range. */
export function lockRange(range: string): Promise<Unlock | undefined> {
  return tryLock(rangeLockPath(range));
}

/** While another process holds the lock this refuses, unless it is given a `waiter` to tell. */
export async function withRangeLock<T>(
  range: string,
  work: () => Promise<T>,
  waiter?: Reporter,
): Promise<T> {
  const unlock = await lockRange(range);
  if (!unlock && waiter) {
    const message = `Waiting for another build of "${range}" to finish.`;
    waiter.emit({ type: 'notice', code: 'build-in-progress', message });
    return withLock(rangeLockPath(range), work, waiter.signal);
  }
  if (!unlock) {
    const hint = 'Wait for that build to finish; `range-studio ps` shows it.';
    const details = { stage: 'resolve' };
    throw new StudioError(
      'build-in-progress',
      `The range "${range}" is being built already.`,
      hint,
      { details },
    );
  }
  try {
    return await work();
  } finally {
    await unlock();
  }
}

import { withLock } from '../../base/lock.ts';
import { draftsLock } from '../../base/state-paths.ts';

let lastTurn: Promise<unknown> = Promise.resolve();

/** Changes to the drafts take turns, also with those of another studio on this machine. */
export function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const result = lastTurn.then(() => withLock(draftsLock(), work));
  lastTurn = result.catch(() => undefined);
  return result;
}

/** Resolves once every edit that has arrived is on disk. */
export async function draftsWritten(): Promise<void> {
  await lastTurn;
}

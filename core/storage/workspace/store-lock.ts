import { statePath } from '../../base/folders.ts';
import { withLock } from '../../base/lock.ts';

let lastTurn: Promise<unknown> = Promise.resolve();

/** Changes to the drafts take turns, also with those of another studio on this machine. */
export function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const result = lastTurn.then(() => withLock(statePath('drafts', 'lock'), work));
  lastTurn = result.catch(() => undefined);
  return result;
}

/** Resolves once every edit that has arrived is on disk. */
export async function draftsWritten(): Promise<void> {
  await lastTurn;
}

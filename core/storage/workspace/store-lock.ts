import pLimit from 'p-limit';
import { withLock } from '../../base/lock.ts';
import { draftsLock } from '../../base/state-paths.ts';

const oneAtATime = pLimit(1);

/** Changes to the drafts take turns, also with those of another studio on this machine. */
export function inTurn<T>(work: () => Promise<T>): Promise<T> {
  return oneAtATime(() => withLock(draftsLock(), work));
}

/** Resolves once every edit that has arrived is on disk. */
export async function draftsWritten(): Promise<void> {
  await oneAtATime(() => {});
}

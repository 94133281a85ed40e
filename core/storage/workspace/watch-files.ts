import { stat } from 'node:fs/promises';
import { watchChanges } from '../../base/waiting.ts';

// Polling sees what watchers miss: network drives, and editors that replace a file or its folder.
const POLL_MS = 500;

export async function stampOf(path: string): Promise<string> {
  const found = await stat(path).catch(() => undefined);
  return found ? `${found.ino} ${found.size} ${found.mtimeMs} ${found.ctimeMs}` : 'missing';
}

/** Yields at first, and then whenever the stamps of some files have changed. */
export async function* watchStamps(
  readStamps: () => Promise<string[]>,
  signal?: AbortSignal,
): AsyncGenerator<void, void> {
  for await (const _ of watchChanges(readStamps, POLL_MS, signal)) yield;
}

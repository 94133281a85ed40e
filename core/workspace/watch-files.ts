import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

// Polling sees what watchers miss: network drives, and editors that replace a file or its folder.
const POLL_MS = 500;

export async function stampOf(path: string): Promise<string> {
  const found = await stat(path).catch(() => undefined);
  return found ? `${found.ino} ${found.size} ${found.mtimeMs} ${found.ctimeMs}` : 'missing';
}

/** Names the files that may have changed: all of them at first, then those that have. */
export async function* watchFiles(
  folder: string,
  files: readonly string[],
  signal?: AbortSignal,
): AsyncGenerator<string[], void> {
  let known: string[] = [];
  while (!signal?.aborted) {
    const stamps = await Promise.all(files.map((file) => stampOf(join(folder, file))));
    const changed = files.filter((_, index) => stamps[index] !== known[index]);
    known = stamps;
    if (changed.length > 0) yield changed;
    await setTimeout(POLL_MS, undefined, { ref: false });
  }
}

/** Yields at first, and then whenever the stamps of some files have changed. */
export async function* watchStamps(
  readStamps: () => Promise<string[]>,
  signal?: AbortSignal,
): AsyncGenerator<void, void> {
  let known: string | undefined;
  while (!signal?.aborted) {
    const stamps = (await readStamps()).join();
    if (stamps !== known) yield;
    known = stamps;
    await setTimeout(POLL_MS, undefined, { ref: false });
  }
}

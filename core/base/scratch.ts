/** Private folders that last no longer than this process. */
import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, sep } from 'node:path';
import { identify, isAlive } from './processes.ts';
import { unpackedCache } from './state-paths.ts';

const WHOLE = { recursive: true, force: true };
const made = new Set<string>();

function removeAll(): void {
  for (const folder of made) rmSync(folder, WHOLE);
}

/** In the cache, since the temporary folder is often memory. What a killed process left is cleared here. */
function makeInCache(): string {
  const parent = unpackedCache();
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  for (const name of readdirSync(parent)) {
    const [pid, started = ''] = name.split('-');
    if (!isAlive({ pid: Number(pid), started })) rmSync(join(parent, name), WHOLE);
  }
  const { pid, started } = identify(process.pid);
  return mkdtempSync(join(parent, `${pid}-${started}-`));
}

export function makeScratch(): string {
  let folder: string;
  try {
    folder = makeInCache();
  } catch {
    // Reading evidence must work for an account with no home, or a read-only one.
    folder = mkdtempSync(join(tmpdir(), 'range-studio-'));
  }
  process.off('exit', removeAll).once('exit', removeAll);
  made.add(folder);
  return folder;
}

export function isInScratch(path: string): boolean {
  return [...made].some((folder) => (path + sep).startsWith(folder + sep));
}

/** Names an unpacked file by its path in its archive. */
export function withoutScratchFolder(text: string): string {
  return [...made].reduce(
    (rest, folder) => rest.replaceAll(folder + sep, '').replaceAll(folder, 'The archive'),
    text,
  );
}

export async function removeScratch(folder: string): Promise<void> {
  await rm(folder, WHOLE);
  made.delete(folder);
}

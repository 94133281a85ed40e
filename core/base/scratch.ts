/** Private folders that last no longer than this process. */
import { lstatSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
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

/** Its name says whose it is, so that what a killed process left is cleared when the next is made. */
export function makeOwnedFolder(parent: string, prefix = ''): string {
  for (const name of readdirSync(parent).filter((one) => one.startsWith(prefix))) {
    const [, pid, started] = /^(\d+)-(\w+)-/.exec(name.slice(prefix.length)) ?? [];
    if (!started || isAlive({ pid: Number(pid), started })) continue;
    const left = join(parent, name);
    // The temporary folder is every user's.
    const owner = lstatSync(left, { throwIfNoEntry: false })?.uid;
    if (owner === (process.getuid?.() ?? owner)) rmSync(left, WHOLE);
  }
  const { pid, started } = identify(process.pid);
  return mkdtempSync(join(parent, `${prefix}${pid}-${started}-`));
}

/** In the cache, since the temporary folder is often memory. */
function makeInCache(): string {
  mkdirSync(unpackedCache(), { recursive: true, mode: 0o700 });
  return makeOwnedFolder(unpackedCache());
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

import { randomBytes } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { listFolder, makeFolder } from './files.ts';
import { identify, isAlive } from './processes.ts';

export type Unlock = () => Promise<void>;

async function liveClaims(folder: string): Promise<string[]> {
  const live: string[] = [];
  for (const claim of await listFolder(folder)) {
    const [pid, started = ''] = claim.split('-');
    if (isAlive({ pid: Number(pid), started })) live.push(claim);
    else await rm(join(folder, claim), { force: true });
  }
  return live;
}

export async function isLocked(folder: string): Promise<boolean> {
  return (await liveClaims(folder)).length > 0;
}

/**
 * Takes a lock between processes, or gives undefined while another holds it. Each contender writes
 * its own claim and wins only when alone, so clearing a dead holder's claim races with nobody.
 */
export async function tryLock(folder: string): Promise<Unlock | undefined> {
  const { pid, started } = identify(process.pid);
  await makeFolder(folder);
  // Contenders that arrive together all step back; trying again lets one of them through.
  for (let attempt = 0; attempt < 5; attempt++) {
    const claim = join(folder, `${pid}-${started}-${randomBytes(4).toString('hex')}`);
    const unlock = (): Promise<void> => rm(claim, { force: true });
    await writeFile(claim, '');
    if ((await liveClaims(folder)).length === 1) return unlock;
    await unlock();
    await delay(Math.random() * 40);
  }
  return undefined;
}

/** Waits for the lock, does the work and releases it. */
export async function withLock<T>(
  folder: string,
  work: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  let unlock = await tryLock(folder);
  while (!unlock) {
    await delay(100, undefined, { signal });
    unlock = await tryLock(folder);
  }
  try {
    return await work();
  } finally {
    await unlock();
  }
}

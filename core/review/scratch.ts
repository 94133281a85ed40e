import { rmSync } from 'node:fs';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { listFolder } from '../files.ts';
import { cachePath } from '../folders.ts';
import { identify, isAlive } from '../processes.ts';

const made = new Set<string>();

function removeAll(): void {
  for (const folder of made) rmSync(folder, { recursive: true, force: true });
}

/** A private folder that lasts no longer than this process. What a killed one left is cleared here. */
export async function scratchFolder(): Promise<string> {
  const parent = cachePath('unpacked');
  await mkdir(parent, { recursive: true, mode: 0o700 });
  for (const name of await listFolder(parent)) {
    const [pid, started = ''] = name.split('-');
    if (!isAlive({ pid: Number(pid), started })) await removeScratch(join(parent, name));
  }
  const { pid, started } = identify(process.pid);
  const folder = await mkdtemp(join(parent, `${pid}-${started}-`));
  process.off('exit', removeAll).once('exit', removeAll);
  made.add(folder);
  return folder;
}

export async function removeScratch(folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true });
  made.delete(folder);
}

import { readFileSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import which from 'which';
import { errnoOf } from './errors.ts';

/** A process, told apart from a later one that reuses its id. */
export interface ProcessIdentity {
  pid: number;
  started: string;
}

/** Undefined for a process that is gone or a zombie. Only Linux gives a start time. */
function startTime(pid: number): string | undefined {
  try {
    if (process.platform !== 'linux') return process.kill(pid, 0) ? '0' : undefined;
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' || fields[0] === 'X' ? undefined : fields[19];
  } catch (error) {
    return errnoOf(error) === 'EPERM' ? '0' : undefined;
  }
}

const OWN_START = startTime(process.pid);
const startOf = (pid: number): string | undefined =>
  pid === process.pid ? OWN_START : startTime(pid);

export function identify(pid: number): ProcessIdentity {
  return { pid, started: startOf(pid) ?? 'gone' };
}

export function isAlive({ pid, started }: ProcessIdentity): boolean {
  return startOf(pid) === started;
}

/** Kills a process group that we started. One that has already ended is fine. */
export function killGroup(leader: number): void {
  try {
    process.kill(-leader, 'SIGKILL');
  } catch (error) {
    if (errnoOf(error) !== 'ESRCH' && errnoOf(error) !== 'EPERM') throw error;
  }
}

export function isRoot(): boolean {
  return process.getuid?.() === 0;
}

/** Looks on PATH, and in the sbin folders that an ordinary user's PATH leaves out. */
export function findProgram(name: string): string | undefined {
  const isWindows = process.platform === 'win32';
  const folders = [process.env.PATH, ...(isWindows ? [] : ['/usr/sbin', '/sbin'])];
  const path = folders.join(delimiter).split(delimiter).filter(Boolean).join(delimiter);
  // Node starts no .cmd without a shell.
  const found = which.sync(name, { path, pathExt: '.exe', all: true, nothrow: true }) ?? [];
  // On Windows it looks in the working folder first, which may be somebody else's range.
  return found.find((file) => !isWindows || dirname(file) !== process.cwd());
}

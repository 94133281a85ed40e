import type { Stats } from 'node:fs';
import { lstat } from 'node:fs/promises';
import { readEnd } from './files.ts';

const PROGRAM_STARTS = ['#!', '\x7fELF', '\xef\xbb\xbf#!'];
const PERMISSIONS = 0o7777;

/**
 * `lstat`, with a mode that Linux can use. Windows has no execute bit, even for folders, and lets
 * anyone write. There, as for Git's own shell, a file is executable if it starts like a program.
 */
export async function lstatForLinux(path: string): Promise<Stats> {
  const stats = await lstat(path);
  if (process.platform !== 'win32') return stats;
  const start = stats.isFile() ? (await readEnd(path, 'first', 5)).toString('latin1') : '';
  const isExecutable = !stats.isFile() || PROGRAM_STARTS.some((each) => start.startsWith(each));
  stats.mode = (stats.mode & ~PERMISSIONS) | (isExecutable ? 0o755 : 0o644);
  return stats;
}

import { closeSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { makeScratch } from '../core/base/scratch.ts';

/** Writes a file that goes when the process does, and gives its path. */
export function scratchFile(name: string, pieces: Iterable<Buffer>): string {
  const path = join(makeScratch(), name);
  const file = openSync(path, 'w');
  for (const piece of pieces) writeSync(file, piece);
  closeSync(file);
  return path;
}

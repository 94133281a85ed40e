import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const folders = new Set<string>();

export function removeScratch(folder: string): void {
  folders.delete(folder);
  rmSync(folder, { recursive: true, force: true });
}

process.once('exit', () => {
  for (const folder of folders) removeScratch(folder);
});

/** A private, empty folder that goes when the process does, if not before. */
export function makeScratch(): string {
  const folder = mkdtempSync(join(tmpdir(), 'range-studio-replay-'));
  folders.add(folder);
  return folder;
}

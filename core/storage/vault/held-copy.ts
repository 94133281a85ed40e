import { copyFile, mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { heldFiles } from '../../verify/vault/held-record.ts';
import { Journal } from '../journal/journal.ts';

/** Writes out the record that a vault holds as an ordinary folder. False when it holds none. */
export async function copyHeldRecord(vault: string, into: string): Promise<boolean> {
  const files = heldFiles(await new Journal(vault).entries());
  for (const [key, digest] of files) {
    await mkdir(dirname(join(into, key)), { recursive: true });
    await copyFile(join(vault, 'items', digest), join(into, key));
  }
  return files.size > 0;
}

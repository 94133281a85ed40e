import { readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { folderFormat } from '../../format/evidence-format.ts';
import { isLitter } from '../../format/litter.ts';
import { fileKind } from './find-evidence.ts';
import type { Found } from './search-folder.ts';

/** The receipts among a folder's records. Files inside a record or a vault are its own. */
export async function receiptsIn(root: string): Promise<Found[]> {
  const receipts: string[] = [];
  const queue = [resolve(root)];
  for (const folder of queue) {
    // The search for records has already listed whatever cannot be read.
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    const names = entries.map(({ name }) => name);
    if (folderFormat(folder, names)) continue;
    for (const entry of entries) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) queue.push(path);
      const isJson = entry.isFile() && /\.json$/i.test(path) && !isLitter(entry.name);
      if (isJson && (await fileKind(path).catch(() => undefined)) === 'receipt')
        receipts.push(path);
    }
  }
  return receipts.sort().map((path) => ({ kind: 'receipt', path }));
}

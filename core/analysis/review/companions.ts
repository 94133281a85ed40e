import { readdir } from 'node:fs/promises';
import { join, parse, resolve } from 'node:path';
import { SEALED_NAMES } from '../../format/eval/sealed-layout.ts';
import { folderFormat } from '../../format/evidence-format.ts';
import { isLitter } from '../../format/litter.ts';
import { logFormat } from './eval-log/log-format.ts';
import { fileKind } from './find-evidence.ts';
import type { Found } from './search-folder.ts';

/**
 * What speaks of a folder's records, and must be checked with them: each eval log whose records are
 * beside it, and then the receipts. Files inside a record or a vault are its own.
 */
export async function companionsIn(root: string): Promise<Found[]> {
  const logs: string[] = [];
  const receipts: string[] = [];
  const queue = [resolve(root)];
  for (const folder of queue) {
    // The search for records has already listed whatever cannot be read.
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    const names = entries.map(({ name }) => name);
    if (folderFormat(folder, names) || names.includes(SEALED_NAMES.note)) continue;
    const folders = new Set(entries.filter((one) => one.isDirectory()).map(({ name }) => name));
    for (const entry of entries) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) queue.push(path);
      const hasRecords = entry.isFile() && folders.has(`${parse(entry.name).name}.evidence`);
      if (hasRecords && (await logFormat(path).catch(() => undefined))) logs.push(path);
      const isJson = entry.isFile() && /\.json$/i.test(path) && !isLitter(entry.name);
      if (isJson && (await fileKind(path).catch(() => undefined)) === 'receipt')
        receipts.push(path);
    }
  }
  return [
    ...logs.sort().map((path): Found => ({ kind: 'eval', path })),
    ...receipts.sort().map((path): Found => ({ kind: 'receipt', path })),
  ];
}

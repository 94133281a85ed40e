import { readdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { type Failure, toFailure } from '../errors.ts';
import { isLitter } from '../evidence/litter.ts';
import type { ReceiptCheck } from '../receipt/receipt.ts';
import { findEvidence } from './find-evidence.ts';
import { folderFormat } from './search-folder.ts';
import { checkReceiptFile } from './studio.ts';

const MAX_DEPTH = 5;
const MAX_FOLDERS = 20_000;
const MAX_FILES = 5000;

export interface ListedReceipt {
  /** Its path from the folder. */
  name: string;
  path: string;
  check?: ReceiptCheck;
  failure?: Failure;
}

/** Files inside a record or a vault are its own, and are not looked at. */
async function jsonFilesIn(root: string): Promise<string[]> {
  const files: string[] = [];
  const queue = [{ folder: root, depth: 0 }];
  for (const { folder, depth } of queue) {
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    if (
      folderFormat(
        folder,
        entries.map(({ name }) => name),
      )
    )
      continue;
    for (const entry of entries) {
      const path = join(folder, entry.name);
      if (entry.name.startsWith('.') || entry.name === 'node_modules' || isLitter(entry.name))
        continue;
      if (entry.isFile() && /\.json$/i.test(path)) files.push(path);
      if (entry.isDirectory() && depth < MAX_DEPTH && queue.length < MAX_FOLDERS)
        queue.push({ folder: path, depth: depth + 1 });
    }
  }
  return files.sort().slice(0, MAX_FILES);
}

/** The receipts that lie among a folder's records, each checked against the trusted keys. */
export async function* folderReceipts(root: string): AsyncGenerator<ListedReceipt> {
  for (const path of await jsonFilesIn(root)) {
    const [found] = await findEvidence(path).catch(() => []);
    if (found?.kind !== 'receipt') continue;
    const outcome = await checkReceiptFile({ file: path }).then(
      (check) => ({ check }),
      (error) => ({ failure: toFailure(error) }),
    );
    yield { name: relative(root, path), path, ...outcome };
  }
}

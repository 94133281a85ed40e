import { createHash, randomBytes } from 'node:crypto';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { syncFolder } from '../../base/files.ts';
import type { Item } from '../../format/journal/entry.ts';

type Content = Uint8Array | string;

/** Stores bytes under their digest as they arrive. The item is durable once this returns. */
export async function putItem(
  store: string,
  content: Content | AsyncIterable<Content>,
): Promise<Item> {
  const isWhole = typeof content === 'string' || content instanceof Uint8Array;
  const folder = join(store, 'items');
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const temporary = join(folder, `.tmp-${randomBytes(12).toString('hex')}`);
  const file = await open(temporary, 'wx', 0o600);
  try {
    const hash = createHash('sha256');
    let size = 0;
    for await (const piece of isWhole ? [content] : content) {
      hash.update(piece);
      size += Buffer.byteLength(piece);
      await file.writeFile(piece);
    }
    await file.sync();
    await file.close();
    const digest = hash.digest('hex');
    await rename(temporary, join(folder, digest));
    await syncFolder(folder);
    return { digest, size };
  } finally {
    await file.close();
    await rm(temporary, { force: true });
  }
}

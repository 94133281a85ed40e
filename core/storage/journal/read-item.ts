import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { StudioError } from '../../base/errors.ts';

const SHOWN_BYTES = 64 * 1024;

export interface ItemPreview {
  size: number;
  /** Its start. Null for binary content. */
  text: string | null;
  isWhole: boolean;
}

/** Bytes that do not match their digest are not evidence, so they are never shown. */
export async function readItem(store: string, digest: string): Promise<ItemPreview> {
  const hash = createHash('sha256');
  let [head, size] = [Buffer.alloc(0), 0];
  const path = join(store, 'items', digest);
  const read = async (): Promise<boolean> => {
    if (!(await lstat(path)).isFile()) return false;
    for await (const piece of createReadStream(path, { highWaterMark: SHOWN_BYTES })) {
      if (size === 0) head = piece;
      size += piece.length;
      hash.update(piece);
    }
    return true;
  };
  const wasRead = await read().catch(() => false);
  if (wasRead && hash.digest('hex') === digest) {
    return { size, text: head.includes(0) ? null : head.toString(), isWhole: head.length === size };
  }
  const message = `This item ${wasRead ? 'does not match its digest' : 'cannot be read'}, so it is not shown.`;
  throw new StudioError('item-unverified', message, 'Ask for another copy.');
}

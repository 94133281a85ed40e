import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { isInside, readEnd, unlessMissing } from '../../../base/files.ts';
import { unpackedCache } from '../../../base/state-paths.ts';
import { HEADER_START, hasSealedMark, SEALED_NAMES } from '../../../format/eval/sealed-layout.ts';

export async function isSealedEval(path: string): Promise<boolean> {
  if (!(await unlessMissing(stat(path)))?.isFile()) return false;
  const head = await readEnd(path, 'first', HEADER_START.length);
  return hasSealedMark(head.toString('latin1'));
}

/** Whether a record is one that we unpacked from a sealed eval. No other archive with that note is opened. */
export function isInOpenedEval(record: string): boolean {
  return (
    isInside(unpackedCache(), record) && existsSync(join(record, '..', '..', SEALED_NAMES.note))
  );
}

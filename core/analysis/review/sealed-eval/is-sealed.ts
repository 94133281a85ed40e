import { stat } from 'node:fs/promises';
import { readEnd, unlessMissing } from '../../../base/files.ts';
import { HEADER_START } from '../../../format/eval/sealed-layout.ts';

/** By content, since names change in transit. */
export async function isSealedEval(path: string): Promise<boolean> {
  if (!(await unlessMissing(stat(path)))?.isFile()) return false;
  return (await readEnd(path, 'first', HEADER_START.length)).toString('latin1') === HEADER_START;
}

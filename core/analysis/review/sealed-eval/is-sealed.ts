import { stat } from 'node:fs/promises';
import { readEnd, unlessMissing } from '../../../base/files.ts';
import { HEADER_START } from '../../../format/eval/sealed-layout.ts';

const MARK_AT = HEADER_START.indexOf('range-studio');

/** By its mark, since names change in transit. Any damage around that is for its signature to show. */
export async function isSealedEval(path: string): Promise<boolean> {
  if (!(await unlessMissing(stat(path)))?.isFile()) return false;
  const head = await readEnd(path, 'first', HEADER_START.length);
  return head.toString('latin1', MARK_AT) === HEADER_START.slice(MARK_AT);
}

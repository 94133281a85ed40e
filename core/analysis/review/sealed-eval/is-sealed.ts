import { stat } from 'node:fs/promises';
import { readEnd, unlessMissing } from '../../../base/files.ts';
import { HEADER_START, hasSealedMark } from '../../../format/eval/sealed-layout.ts';

export async function isSealedEval(path: string): Promise<boolean> {
  if (!(await unlessMissing(stat(path)))?.isFile()) return false;
  const head = await readEnd(path, 'first', HEADER_START.length);
  return hasSealedMark(head.toString('latin1'));
}

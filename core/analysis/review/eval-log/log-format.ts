import { stat } from 'node:fs/promises';
import { readEnd, unlessMissing } from '../../../base/files.ts';
import { formatOfLog, LOG_HEAD_BYTES } from './log-file.ts';

/** Undefined for any other file. */
export async function logFormat(path: string): Promise<'eval' | 'json' | undefined> {
  if (!(await unlessMissing(stat(path)))?.isFile()) return undefined;
  return formatOfLog(await readEnd(path, 'first', LOG_HEAD_BYTES));
}

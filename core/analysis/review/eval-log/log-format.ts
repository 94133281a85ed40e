import { stat } from 'node:fs/promises';
import { readEnd, unlessMissing } from '../../../base/files.ts';
import { decodeUnicode } from '../../../base/unicode.ts';

const HEAD_BYTES = 4096;
const JSON_LOG = /^\s*\{.*"status"\s*:.*"eval"\s*:\s*\{/s;
const FIRST_ZIP_MEMBER =
  /^PK.{28}(?:_journal\/|(?:header|summaries|reductions)\.json|samples\/.{1,1000}_epoch_\d+\.json)/s;

/** By content, since names change in transit. Undefined for any other file. */
export async function logFormat(path: string): Promise<'eval' | 'json' | undefined> {
  if (!(await unlessMissing(stat(path)))?.isFile()) return undefined;
  const buffer = await readEnd(path, 'first', HEAD_BYTES);
  if (FIRST_ZIP_MEMBER.test(buffer.toString('latin1'))) return 'eval';
  return JSON_LOG.test(decodeUnicode(buffer)) ? 'json' : undefined;
}

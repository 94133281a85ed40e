/** An Inspect eval log holds each sample's binding, so it anchors the records beside it. */

import { stat } from 'node:fs/promises';
import { dirname, isAbsolute, join, parse } from 'node:path';
import { readEnd, unlessMissing } from '../../../base/files.ts';
import { workerPath } from '../../../base/installation.ts';
import { resultOf, runTask } from '../../../base/task.ts';
import { decodeUnicode } from '../../../base/unicode.ts';
import type { ExpectedSeals } from '../../../format/record/format.ts';
import { baseName } from '../../../format/source.ts';

const HEAD_BYTES = 4096;
const JSON_LOG = /^\s*\{.*"status"\s*:.*"eval"\s*:\s*\{/s;
const FIRST_ZIP_MEMBER =
  /^PK.{28}(?:_journal\/|header\.json|samples\/[^/]{1,300}_epoch_\d+\.json)/s;
const LOG_MEMBER = /^(?:_journal\/(?:\w+\/)?\w+|samples\/.+_epoch_\d+|\w+)\.json$/s;

export interface LoggedSample {
  /** Where its record was written, perhaps on another machine. */
  location: string;
  seals: ExpectedSeals;
  /** What the agent said last. */
  lastMessage?: string;
}

export type LogFormat = 'eval' | 'json';

/** By content, since names change in transit. */
async function logFormat(path: string): Promise<LogFormat | undefined> {
  if (!(await unlessMissing(stat(path)))?.isFile()) return undefined;
  const buffer = await readEnd(path, 'first', HEAD_BYTES);
  if (FIRST_ZIP_MEMBER.test(buffer.toString('latin1'))) return 'eval';
  return JSON_LOG.test(decodeUnicode(buffer)) ? 'json' : undefined;
}

/** A zipped log has only its own members, so a search for evidence need not unpack it. */
export async function isOnlyEvalLog(path: string): Promise<boolean> {
  if ((await logFormat(path)) !== 'eval') return false;
  const { openZip } = await import('../../../storage/archive/read-zip.ts');
  const zip = await openZip(path);
  try {
    for await (const { fileName } of zip.eachEntry()) if (!LOG_MEMBER.test(fileName)) return false;
    return true;
  } finally {
    zip.close();
  }
}

/** The samples that have a binding: at least one, or it throws. Undefined for any other file. */
export async function readEvalLog(path: string): Promise<LoggedSample[] | undefined> {
  const format = await logFormat(path);
  if (!format) return undefined;
  return resultOf(runTask(workerPath(import.meta.url, 'eval-log'), { path, format }));
}

/** Beside the log first, so that a copy of both is verified by itself and not by its original. */
export async function recordOf(log: string, { location }: LoggedSample): Promise<string> {
  const name = baseName(location);
  const beside = join(dirname(log), `${parse(log).name}.evidence`);
  if (await unlessMissing(stat(beside))) return join(beside, name);
  const originalFolder = baseName(location.slice(0, location.lastIndexOf(name)));
  // A log is not trusted to send us to a server: neither to S3 nor to a Windows share.
  const isLocal = isAbsolute(location) && !/^[\\/]{2}/.test(location);
  for (const path of [join(dirname(log), originalFolder, name), ...(isLocal ? [location] : [])]) {
    if (await unlessMissing(stat(path))) return path;
  }
  return join(beside, name);
}

/** The text that `sealsFromBinding` picks a record's seals from. */
export function bindingsText(samples: LoggedSample[]): string {
  return JSON.stringify({ bindings: samples.map(({ location, seals }) => ({ location, seals })) });
}

/**
 * Inspect's eval log, which holds each sample's binding and so anchors the records beside it.
 * `zip-parts.ts` and `json-parts.ts` take its two formats apart, `gather-log.ts` makes an `EvalLog` of
 * the parts, and `sample-account.ts` gives the digests that a log and a record are compared by.
 */

import { stat } from 'node:fs/promises';
import { dirname, isAbsolute, join, parse } from 'node:path';
import { StudioError } from '../../../base/errors.ts';
import { unlessMissing } from '../../../base/files.ts';
import { workerPath } from '../../../base/installation.ts';
import { resultOf, runTask } from '../../../base/task.ts';
import type { EvalLog } from '../../../format/eval/log.ts';
import type { ExpectedSeals } from '../../../format/record/format.ts';
import { baseName } from '../../../format/source.ts';
import { LOG_MEMBER } from './log-file.ts';
import { logFormat } from './log-format.ts';

export interface LoggedBinding {
  /** Where its record was written, perhaps on another machine. */
  location: string;
  seals: ExpectedSeals;
  /** What the agent said last. */
  lastMessage?: string;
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

/** Undefined for a file that is no log. `skim` is for a first look: see `readLogHere`. */
export async function readEvalLog(
  path: string,
  { skim, signal }: { skim?: boolean; signal?: AbortSignal } = {},
): Promise<EvalLog | undefined> {
  if (!(await logFormat(path))) return undefined;
  return resultOf(runTask(workerPath(import.meta.url, 'eval-log'), { path, skim }, signal));
}

/** Those of a whole log: at least one, or it throws. Undefined for any other file. */
export async function readBindings(path: string): Promise<LoggedBinding[] | undefined> {
  const log = await readEvalLog(path);
  if (!log) return undefined;
  if (log.cut !== null) {
    const message = `The eval log ${path} cannot be read: ${log.cut}.`;
    throw new StudioError('invalid-eval-log', message, 'Fetch it again.');
  }
  const bindings = log.attempts.flatMap(({ binding, last_message }) =>
    binding ? [{ ...binding, lastMessage: last_message }] : [],
  );
  if (bindings.length > 0) return bindings;
  throw new StudioError(
    'no-binding',
    `No sample of the eval log ${path} has a sealed record.`,
    'If the eval is still running, wait for a sample to end.',
  );
}

const besideLog = (log: string): string => join(dirname(log), `${parse(log).name}.evidence`);

/** Beside the log first, so that a copy of both is verified by itself and not by its original. */
export async function recordOf(log: string, { location }: { location: string }): Promise<string> {
  const [name, beside] = [baseName(location), besideLog(log)];
  if (await unlessMissing(stat(beside))) return join(beside, name);
  const originalFolder = baseName(location.slice(0, location.lastIndexOf(name)));
  // A log is not trusted to send us to a server: neither to S3 nor to a Windows share.
  const isLocal = isAbsolute(location) && !/^[\\/]{2}/.test(location);
  for (const path of [join(dirname(log), originalFolder, name), ...(isLocal ? [location] : [])]) {
    if (await unlessMissing(stat(path))) return path;
  }
  return join(beside, name);
}

/** The folder with the plan and the records, which need not exist. A retry's has the earlier ones too. */
export async function evidenceFolderOf(path: string, { attempts }: EvalLog): Promise<string> {
  const latestFirst = [...attempts].sort((a, b) => (b.order ?? 0) - (a.order ?? 0));
  for (const { binding } of latestFirst) {
    const folder = binding && dirname(await recordOf(path, binding));
    if (folder && (await unlessMissing(stat(folder)))) return folder;
  }
  return besideLog(path);
}

/** The text that `sealsFromBinding` picks a record's seals from. */
export function bindingsText(bindings: LoggedBinding[]): string {
  return JSON.stringify({ bindings: bindings.map(({ location, seals }) => ({ location, seals })) });
}

/** Verifies evidence for the studio, keeping archives unpacked between calls. */

import { readFile, stat } from 'node:fs/promises';
import { unlessMissing } from '../../base/files.ts';
import { removeScratch } from '../../base/scratch.ts';
import type { TaskEvent } from '../../base/task.ts';
import { decodeUnicode } from '../../base/unicode.ts';
import { within } from '../../base/waiting.ts';
import type { VerifyProgress } from '../../verify/report.ts';
import { bindingsText, evidenceFolderOf, readEvalLog } from './eval-log/eval-log.ts';
import { findEvidence } from './find-evidence.ts';
import { type Opened, openEvidence } from './open-evidence.ts';
import { type BatchOptions, type Outcome, verifyEach } from './verify-batch.ts';

const KEPT_FOLDERS = 8;
const PROGRESS_EVERY_MS = 150;
const MAX_ANCHOR_BYTES = 2 ** 20;

export type Contents = Pick<Opened, 'found' | 'hasCompanions' | 'unpacked'>;

const kept: string[] = [];

async function keep(folder: string): Promise<string> {
  kept.unshift(folder);
  await Promise.all(kept.splice(KEPT_FOLDERS).map(removeScratch));
  return folder;
}

export async function* openForStudio(
  location: string,
  secret: string | undefined,
  signal?: AbortSignal,
): AsyncGenerator<TaskEvent<VerifyProgress, Contents>> {
  let progress: VerifyProgress = { files: 0, totalFiles: 0, bytes: 0 };
  const onProgress = (latest: VerifyProgress): void => {
    progress = latest;
  };
  const opening = openEvidence(location, { secret, signal, onProgress, countsCompanions: true });
  while (!(await within(PROGRESS_EVERY_MS, opening))) yield { type: 'progress', progress };
  const { found, hasCompanions, unpacked } = await opening;
  yield {
    type: 'result',
    result: { found, hasCompanions, unpacked: unpacked && (await keep(unpacked)) },
  };
}

export async function* verifyMany(
  folder: string,
  options: Pick<BatchOptions, 'signal' | 'verifyEval'> = {},
): AsyncGenerator<Outcome> {
  yield* verifyEach(folder, { found: await findEvidence(folder) }, { ...options, useKept: true });
}

/** The text of a file that is a public key or a binding, or the bindings of an eval log that came without its records. */
export async function anchorText(file: string): Promise<string | undefined> {
  const log = await readEvalLog(file);
  if (log) {
    const bindings = log.attempts.flatMap(({ binding }) => binding ?? []);
    const hasRecords = await unlessMissing(stat(await evidenceFolderOf(file, log)));
    return hasRecords || bindings.length === 0 ? undefined : bindingsText(bindings);
  }
  const stats = await stat(file);
  if (!stats.isFile() || stats.size > MAX_ANCHOR_BYTES) return undefined;
  const text = decodeUnicode(await readFile(file));
  return /^\s*(-----BEGIN PUBLIC KEY-----|\{.*"seals"\s*:)/s.test(text) ? text : undefined;
}

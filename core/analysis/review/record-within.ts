import { stat } from 'node:fs/promises';
import { StudioError } from '../../base/errors.ts';
import { unlessMissing } from '../../base/files.ts';
import { makeScratch, removeScratch } from '../../base/scratch.ts';
import type { UnpackOptions } from '../../storage/archive/unpack.ts';
import { isS3 } from '../../storage/s3/address.ts';
import { copyHeldRecord } from '../../storage/vault/held-copy.ts';
import type { Verdict } from '../../verify/report.ts';
import { assess } from '../../verify/words/assess.ts';
import { onlyOne, openEvidence } from './open-evidence.ts';
import { verifyEvidence } from './verify-evidence.ts';

type Use<T> = (record: string) => Promise<T>;

export function noRecord(given: string): StudioError {
  const hint = "Name a run's record, or a vault that was sealed from one.";
  return new StudioError('unsupported-format', `${given} holds no record of a run.`, hint);
}

export function unsoundVault(verdict: Verdict): StudioError {
  const hint = 'Run `range-studio evidence verify` on it to see where.';
  return new StudioError('record-unverified', assess(verdict).sentence, hint);
}

async function withHeldRecord<T>(vault: string, given: string, use: Use<T>): Promise<T> {
  const verdict = await verifyEvidence(vault);
  if (!verdict.ok) throw unsoundVault(verdict);
  if (verdict.withheld) {
    const message = `Parts of ${given} were withheld, so a receipt's findings cannot be worked out from it.`;
    throw new StudioError('record-unverified', message, 'Ask for the whole record.');
  }
  const folder = makeScratch();
  try {
    if (!(await copyHeldRecord(vault, folder))) throw noRecord(given);
    return await use(folder);
  } finally {
    await removeScratch(folder);
  }
}

/** Lends the one record at a path, taking it out of its archive or vault for as long as `use` runs. */
export async function withRecord<T>(
  path: string,
  use: Use<T>,
  options: UnpackOptions = {},
): Promise<T> {
  if (isS3(path) || !(await unlessMissing(stat(path)))) return use(path);
  const opened = await openEvidence(path, options);
  try {
    const found = onlyOne(opened, path);
    if (found.kind === 'record') return await use(found.path);
    if (found.kind === 'vault') return await withHeldRecord(found.path, path, use);
    throw noRecord(path);
  } finally {
    await opened.close();
  }
}

import { StudioError } from '../../base/errors.ts';
import { resultOf } from '../../base/task.ts';
import type { Verdict } from '../../verify/report.ts';
import { anchorsOf, type GivenKey, liesIn } from './anchor-origin.ts';
import { type Opened, onlyOne, openEvidence } from './open-evidence.ts';
import type { VerifyOptions } from './review.ts';
import { verifyApart } from './review.ts';
import type { Found } from './search-folder.ts';
import type { Verified } from './verify-here.ts';

export interface EvidenceOptions
  extends VerifyOptions,
    Omit<GivenKey, 'keyConfirmed' | 'digestsConfirmed'> {
  /** The file that `expectSeals` was read from, to tell whether it came with the record. */
  bindingFile?: string;
  /** An age identity or passphrase, for an encrypted archive. */
  secret?: string;
  /** Anchor a record to the binding that this machine kept for its run, as the studio does. */
  useKept?: boolean;
}

/** `root` is what the reviewer named. Nothing inside it anchors anything else inside it. */
export async function verifyFound(
  root: string,
  { kind: format, path: location, failure }: Found,
  options: EvidenceOptions,
): Promise<Verified> {
  if (failure) throw StudioError.from(failure);
  if (format === 'eval') {
    const hint = 'Check it with `range-studio evidence verify`.';
    throw new StudioError('not-a-record', `${location} is a whole eval.`, hint);
  }
  if (format !== 'record' && format !== 'journal' && format !== 'vault') {
    const hint = 'Check it with `range-studio receipt verify`.';
    throw new StudioError('not-a-record', `${location} is a receipt.`, hint);
  }
  const { expectSeals = {}, bindingFile, useKept, shallow, signal } = options;
  const hasSeals = Object.keys(expectSeals).length > 0;
  const named = { ...options, keyConfirmed: true, digestsConfirmed: true };
  const anchors = await anchorsOf(named, location, root);
  if (hasSeals) anchors.seals = expectSeals;
  if (hasSeals && (await liesIn(root, bindingFile))) anchors.digestOrigin = 'inside';
  const request = { location, format, anchors, useKept, shallow };
  return resultOf(verifyApart(request, signal, options.pool), options.onProgress);
}

export function located(verdict: Verdict, location: string): Verdict {
  return verdict.format === 'vault'
    ? { ...verdict, location, vault: location }
    : { ...verdict, location };
}

export async function verifyOnly(
  path: string,
  opened: Opened,
  options: EvidenceOptions,
): Promise<Verdict> {
  const found = onlyOne(opened, path);
  const { report } = await verifyFound(path, found, options);
  return located(report, path);
}

/** Verifies the one record, journal or vault at a path: a folder, an archive or an `s3://` prefix. */
export async function verifyEvidence(
  path: string,
  options: EvidenceOptions = {},
): Promise<Verdict> {
  const opened = await openEvidence(path, options);
  try {
    return await verifyOnly(path, opened, options);
  } finally {
    await opened.close();
  }
}

import { stat } from 'node:fs/promises';
import { StudioError } from '../../base/errors.ts';
import { unlessMissing } from '../../base/files.ts';
import { resultOf } from '../../base/task.ts';
import type { Report } from '../../verify/report.ts';
import type { Verdict } from '../../verify/words/assess.ts';
import { type GivenKey, isInside, keyOriginOf } from './anchor-origin.ts';
import { type Opened, onlyOne, openEvidence } from './open-evidence.ts';
import { reviewVault } from './review-vault.ts';
import type { Found } from './search-folder.ts';
import { type VerifyOptions, verifyLocation } from './verify-location.ts';

export interface EvidenceOptions
  extends VerifyOptions,
    Omit<GivenKey, 'keyConfirmed' | 'digestsConfirmed'> {
  /** The file that `expectSeals` was read from, to tell whether it came with the record. */
  bindingFile?: string;
  /** An age identity or passphrase, for an encrypted archive. */
  secret?: string;
  /** Anchor a record to the binding that this machine kept for its run, as the studio does. */
  useKept?: boolean;
  /** An eval log can then fail the records beside it, and cannot anchor them. */
  doubtsLog?: boolean;
}

function wrongAnchor(message: string, hint: string): StudioError {
  return new StudioError('invalid-anchor', message, hint);
}

export async function verifyRecord(path: string, options: EvidenceOptions): Promise<Report> {
  if (options.publicKey !== undefined || options.head) {
    throw wrongAnchor(
      'This is a record, which has no signature or journal.',
      'Anchor it with --expect-seal or --binding.',
    );
  }
  const report = await verifyLocation(path, options);
  if (!options.useKept) return report;
  const { keptSeals } = await import('../../storage/record/binding.ts');
  const kept = await keptSeals(Object.values(report.writers).map(({ lease_id }) => lease_id));
  return kept ? verifyLocation(path, { ...options, expectSeals: kept }) : report;
}

/** `root` is what the reviewer named. Nothing inside it anchors anything else inside it. */
export async function verifyFound(
  root: string,
  found: Found,
  options: EvidenceOptions,
): Promise<Verdict> {
  const { kind, path, expectSeals, failure } = found;
  if (failure) throw StudioError.from(failure);
  if (expectSeals) {
    if (Object.keys(options.expectSeals ?? {}).length > 0)
      throw wrongAnchor('An eval log holds its own anchors.', "Name the record's folder instead.");
    if (!(await unlessMissing(stat(path)))) {
      const hint =
        "Keep the log's .evidence folder beside it, or run `range-studio evidence verify RECORD --binding LOG`.";
      throw new StudioError(
        'record-not-found',
        `The log names a record, but ${path} does not exist.`,
        hint,
      );
    }
    return verifyRecord(path, { ...options, expectSeals, useKept: false });
  }
  if (kind === 'record') {
    const report = await verifyRecord(path, options);
    return report.badges.anchor === 'anchored' && (await isInside(options.bindingFile, root))
      ? { ...report, badges: { ...report.badges, anchor: 'unanchored' } }
      : report;
  }
  if (kind !== 'journal' && kind !== 'vault') {
    throw new StudioError(
      'not-a-record',
      `${path} is a receipt.`,
      'Check it with `range-studio receipt verify`.',
    );
  }
  if (Object.keys(options.expectSeals ?? {}).length > 0) {
    throw wrongAnchor(
      `This is a ${kind}, which has no writers' seals.`,
      'Anchor it with --pub or --expect-head.',
    );
  }
  const { publicKey, head, signal, onProgress } = options;
  const keyOrigin = await keyOriginOf({ ...options, keyConfirmed: true }, path, root);
  const request = { folder: path, format: kind, publicKey, head, keyOrigin };
  return (await resultOf(reviewVault(request, signal), onProgress)).report;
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
  return located(await verifyFound(path, found, options), found.expectSeals ? found.path : path);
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

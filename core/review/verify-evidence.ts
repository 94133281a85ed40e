import { realpath, stat } from 'node:fs/promises';
import { basename, relative, sep } from 'node:path';
import { type Failure, StudioError, toFailure } from '../errors.ts';
import type { Report } from '../evidence/report.ts';
import { type VerifyOptions, verifyLocation } from '../evidence/verify-location.ts';
import { resultOf } from '../evidence/worker-job.ts';
import { unlessMissing } from '../files.ts';
import type { VaultAnchors } from '../vault/report.ts';
import { reviewVault } from '../vault/review-vault.ts';
import type { Found } from './find-evidence.ts';
import { onlyOne, openEvidence } from './open-evidence.ts';
import type { Verdict } from './verdict.ts';

export interface EvidenceOptions extends VerifyOptions, VaultAnchors {
  /** The file that `publicKey` was read from, to tell whether it lies inside the vault. */
  publicKeyFile?: string;
  /** An age identity or passphrase, for an encrypted archive. */
  secret?: string;
  /** Anchor a record to the binding that this machine kept for its run, as the studio does. */
  useKept?: boolean;
}

export interface Outcome {
  /** Its path from the folder or archive that was given. */
  name: string;
  path: string;
  expectSeals?: Found['expectSeals'];
  verdict?: Verdict;
  failure?: Failure;
}

export async function isInside(file: string | undefined, folder: string): Promise<boolean> {
  // A pipe has no real path, and is inside nothing.
  const real = file === undefined ? undefined : await unlessMissing(realpath(file));
  return real?.startsWith((await realpath(folder)) + sep) ?? false;
}

function wrongAnchor(message: string, hint: string): StudioError {
  return new StudioError('invalid-anchor', message, hint);
}

async function verifyRecord(path: string, options: EvidenceOptions): Promise<Report> {
  if (options.publicKey !== undefined || options.head) {
    throw wrongAnchor(
      'This is a record, which has no signature or journal.',
      'Anchor it with --expect-seal or --binding.',
    );
  }
  const report = await verifyLocation(path, options);
  if (!options.useKept) return report;
  const { keptSeals } = await import('../evidence/binding.ts');
  const kept = await keptSeals(Object.values(report.writers).map(({ lease_id }) => lease_id));
  return kept ? verifyLocation(path, { ...options, expectSeals: kept }) : report;
}

async function verifyFound(found: Found, options: EvidenceOptions): Promise<Verdict> {
  const { kind, path, expectSeals } = found;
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
  if (kind === 'record') return verifyRecord(path, options);
  if (kind === 'archive') return verifyEvidence(path, options);
  if (kind === 'receipt') {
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
  const keyFromInside = await isInside(options.publicKeyFile, path);
  const request = { folder: path, format: kind, publicKey, head, keyFromInside };
  return (await resultOf(reviewVault(request, signal), onProgress)).report;
}

/** Verifies the one record, journal or vault at a path: a folder, an archive or an `s3://` prefix. */
export async function verifyEvidence(
  path: string,
  options: EvidenceOptions = {},
): Promise<Verdict> {
  const opened = await openEvidence(path, options);
  try {
    const found = onlyOne(opened, path);
    const verdict = await verifyFound(found, options);
    const named = { ...verdict, location: found.expectSeals ? found.path : path };
    return named.format === 'vault' ? { ...named, vault: path } : named;
  } finally {
    await opened.close();
  }
}

/** Verifies each in turn. One that cannot be read does not stop the rest. */
export async function* verifyEach(
  root: string,
  found: Found[],
  options: EvidenceOptions = {},
): AsyncGenerator<Outcome> {
  for (const one of found) {
    const { path, expectSeals } = one;
    const name = (!expectSeals && relative(root, path)) || basename(path);
    const place = { name, path, ...(expectSeals && { expectSeals }) };
    try {
      yield { ...place, verdict: await verifyFound(one, options) };
    } catch (error) {
      options.signal?.throwIfAborted();
      yield { ...place, failure: toFailure(error) };
    }
  }
}

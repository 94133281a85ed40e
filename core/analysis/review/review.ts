/**
 * The one way from a path to a verdict. `open-evidence.ts` finds what is at a path and unpacks it,
 * and `verify-evidence.ts` and `verify-batch.ts` go through what it found. Each thing is verified
 * from here, in another process, which runs `verify-here.ts`. The studio and receipts also ask
 * that process for what they show beside the verdict (`details.ts`).
 */
import { resultOf, runTask, type TaskEvent } from '../../base/task.ts';
import { TaskPool } from '../../base/task-pool.ts';
import type { ExpectedSeals } from '../../format/record/format.ts';
import type { Report, VerifyProgress } from '../../verify/report.ts';
import { anchorsOf, type GivenKey, originOf } from './anchor-origin.ts';
import type { Review, VaultReview } from './details.ts';
import type { Verified, VerifyRequest } from './verify-here.ts';
import { VERIFY_SCRIPT } from './verify-script.ts';

type Verifying<Result> = AsyncGenerator<TaskEvent<VerifyProgress, Result>, void>;

/** For verifying many things. The caller must close it. */
export function verifierPool(signal?: AbortSignal): TaskPool {
  return new TaskPool(VERIFY_SCRIPT, signal);
}

/** Progress, then the verdict. Running out of memory ends only this reading, in a pool too. */
export function verifyApart<Result extends Verified = Verified>(
  request: VerifyRequest,
  signal?: AbortSignal,
  pool?: TaskPool,
): Verifying<Result> {
  return pool ? pool.run(request) : runTask(VERIFY_SCRIPT, request, signal);
}

export interface VerifyOptions {
  /** Digests held outside the record. With none, it is only checked against itself. */
  expectSeals?: ExpectedSeals;
  shallow?: boolean;
  signal?: AbortSignal;
  /** For one of many, which then needs no process of its own. The pool's signal cancels it. */
  pool?: TaskPool;
  onProgress?(progress: VerifyProgress): void;
}

/** A broken record is a result. Something that is no record, or cannot be read, is thrown. */
export async function verifyLocation(path: string, options: VerifyOptions = {}): Promise<Report> {
  const { expectSeals: seals, shallow, signal, pool, onProgress } = options;
  const anchors = { seals, digestOrigin: 'outside' } as const;
  const request = { location: path, format: 'record', anchors, shallow } as const;
  const verifying = verifyApart<{ report: Report }>(request, signal, pool);
  const { report } = await resultOf(verifying, onProgress);
  return { ...report, location: path };
}

interface RecordRequest {
  location: string;
  /** With none, the binding that this machine kept for the run is used, if there is one. */
  expectSeals?: ExpectedSeals;
  /** They can then fail the record, and cannot anchor it. */
  doubtsSeals?: boolean;
  leaseId?: string;
}

interface VaultRequest extends GivenKey {
  folder: string;
  /** The folder that the reviewer named, which may hold more than this vault. */
  opened?: string;
  format: 'journal' | 'vault';
}

export function reviewRecord(
  request: RecordRequest,
  signal?: AbortSignal,
  pool?: TaskPool,
): Verifying<Review> {
  const { location, expectSeals: seals, doubtsSeals, leaseId } = request;
  const anchors = { seals, digestOrigin: originOf(!doubtsSeals) };
  return verifyApart(
    { location, format: 'record', anchors, useKept: true, leaseId, withDetails: true },
    signal,
    pool,
  );
}

export async function* reviewVault(
  request: VaultRequest,
  signal?: AbortSignal,
): Verifying<VaultReview> {
  const { folder: location, format, opened } = request;
  const anchors = await anchorsOf(request, location, opened);
  yield* verifyApart<VaultReview>({ location, format, anchors, withDetails: true }, signal);
}

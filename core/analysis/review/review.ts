/** A verdict for the studio or a receipt, with the details that they show. */
import type { ExpectedSeals } from '../../format/record/format.ts';
import { anchorsOf, type GivenKey, originOf } from './anchor-origin.ts';
import type { Review, VaultReview } from './details.ts';
import { type Verifying, verifyApart } from './driver.ts';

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

export function reviewRecord(request: RecordRequest, signal?: AbortSignal): Verifying<Review> {
  const { location, expectSeals: seals, doubtsSeals, leaseId } = request;
  const anchors = { seals, digestOrigin: originOf(!doubtsSeals) };
  return verifyApart(
    { location, format: 'record', anchors, useKept: true, leaseId, withDetails: true },
    signal,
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

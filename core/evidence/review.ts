import { workerPath } from '../installation.ts';
import type { Containment } from '../receipt/statement.ts';
import type { PlayedChallenge } from '../replay/challenge-log.ts';
import type { WriterOutline } from './outline.ts';
import type { RecordedGuest } from './played.ts';
import type { ExpectedSeals, VerifyProgress } from './report.ts';
import type { Anchoring } from './verdict.ts';
import { type JobEvent, runJob } from './worker-job.ts';

export interface ReviewRequest {
  location: string;
  /** With none, the binding that this machine kept for the run is used, if there is one. */
  expectSeals?: ExpectedSeals;
  /** They can then fail the record, and cannot anchor it. */
  doubtsSeals?: boolean;
  /** The run known to have written here. It finds the binding even when the seals are gone. */
  leaseId?: string;
}

export interface Review extends Anchoring {
  outlines: WriterOutline[];
  containment: Containment;
  /** What was played, with its recorded score. */
  challenges: PlayedChallenge[];
  /** How each guest ran, by a plan that the chain vouches for. */
  guests: RecordedGuest[];
}

export function reviewRecord(
  request: ReviewRequest,
  signal?: AbortSignal,
): AsyncGenerator<JobEvent<VerifyProgress, Review>, void> {
  return runJob<VerifyProgress, Review>(workerPath(import.meta.url, 'review'), request, signal);
}

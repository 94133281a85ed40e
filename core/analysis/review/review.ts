import { workerPath } from '../../base/installation.ts';
import { runTask, type TaskEvent } from '../../base/task.ts';
import type { Containment } from '../../format/receipt/statement.ts';
import type { ExpectedSeals } from '../../format/record/format.ts';
import type { PlayedChallenge } from '../../format/streams/challenge-log.ts';
import type { Anchoring } from '../../verify/record/verdict.ts';
import type { VerifyProgress } from '../../verify/report.ts';
import type { WriterOutline } from './outline.ts';
import type { RecordedGuest } from './played.ts';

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
): AsyncGenerator<TaskEvent<VerifyProgress, Review>, void> {
  return runTask<VerifyProgress, Review>(workerPath(import.meta.url, 'review'), request, signal);
}

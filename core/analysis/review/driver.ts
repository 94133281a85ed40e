/**
 * The one way from a path to a verdict. `open-evidence.ts` finds what is at a path and unpacks it.
 * Each thing found is then verified in a process of its own, which runs `verify-here.ts`. The
 * command line and the library come by `verify-evidence.ts` and `verify-batch.ts`, and the studio
 * by `review.ts`, which also asks for what its views show (`details.ts`).
 */
import { workerPath } from '../../base/installation.ts';
import { runTask, type TaskEvent } from '../../base/task.ts';
import type { EvidenceFormat } from '../../format/evidence-format.ts';
import type { Anchors } from '../../verify/inputs.ts';
import type { AnchoredRecord } from '../../verify/record/seals.ts';
import type { Verdict, VerifyProgress } from '../../verify/report.ts';

export interface VerifyRequest {
  location: string;
  format: EvidenceFormat;
  /** The user's trusted keys are always tried too. */
  anchors: Omit<Anchors, 'keptSeals' | 'trustedKeys'>;
  /** Fall back on the binding that this machine kept for a record's run. */
  useKept?: boolean;
  /** The run known to have written here. It finds that binding even when the seals are gone. */
  leaseId?: string;
  shallow?: boolean;
  withDetails?: boolean;
}

export interface Verified extends Partial<Pick<AnchoredRecord, 'anchoredBy'>> {
  report: Verdict;
}

export type Verifying<Result> = AsyncGenerator<TaskEvent<VerifyProgress, Result>, void>;

/** Progress, then the verdict. Running out of memory ends only this reading. */
export function verifyApart<Result extends Verified = Verified>(
  request: VerifyRequest,
  signal?: AbortSignal,
): Verifying<Result> {
  return runTask(workerPath(import.meta.url, 'verify'), request, signal);
}

import { workerPath } from '../../base/installation.ts';
import { runTask, type TaskEvent } from '../../base/task.ts';
import type { VerifyProgress } from '../../verify/report.ts';
import type {
  KeyOrigin,
  VaultAnchors,
  VaultReport,
  VaultReview,
} from '../../verify/vault/report.ts';

export interface VaultRequest extends VaultAnchors {
  folder: string;
  format: VaultReport['format'];
  keyOrigin?: KeyOrigin;
  doubtsHead?: boolean;
  /** Also read the goals of the record that it holds. */
  withRun?: boolean;
}

/** Progress, then the verdict, from a worker thread. The user's trusted keys are always tried. */
export function reviewVault(
  request: VaultRequest,
  signal?: AbortSignal,
): AsyncGenerator<TaskEvent<VerifyProgress, VaultReview>, void> {
  return runTask(workerPath(import.meta.url, 'vault'), request, signal);
}

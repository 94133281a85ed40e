import type { ReactNode } from 'react';
import { formatBytes } from '../../core/base/quantities.ts';
import type { VerifyProgress } from '../../core/verify/report.ts';
import { Button, EmptyState, FailureNotice } from '../ui/index.ts';
import type { Task } from './use-task.ts';

/** An eval counts its records, and not their bytes. */
function progressWords({ bytes = 0, files, totalFiles }: Partial<VerifyProgress> = {}): string {
  return bytes === 0 && totalFiles
    ? `${files} of ${totalFiles} checked`
    : `${formatBytes(bytes)} hashed`;
}

/** A task with no result: its progress, or why it stopped. */
export function Pending({ task, title }: { task: Task<unknown>; title: string }): ReactNode {
  const { failure, progress } = task;
  if (failure) {
    return (
      <div className="empty-state">
        <div>
          <FailureNotice
            failure={failure}
            actions={<Button onClick={task.again}>Try again</Button>}
          />
        </div>
      </div>
    );
  }
  return (
    <EmptyState title={title} actions={<Button onClick={task.cancel}>Cancel</Button>}>
      <progress aria-label={title} value={progress?.files} max={progress?.totalFiles} />
      <p className="numeric">{progressWords(progress)}</p>
    </EmptyState>
  );
}

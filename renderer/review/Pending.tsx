import type { ReactNode } from 'react';
import { formatBytes } from '../../core/base/quantities.ts';
import { Button, EmptyState, FailureNotice } from '../ui/index.ts';
import type { Job } from './use-job.ts';

/** A job with no result: its progress, or why it stopped. */
export function Pending({ job, title }: { job: Job<unknown>; title: string }): ReactNode {
  const { failure, progress } = job;
  if (failure) {
    return (
      <div className="empty-state">
        <div>
          <FailureNotice
            failure={failure}
            actions={<Button onClick={job.again}>Try again</Button>}
          />
        </div>
      </div>
    );
  }
  return (
    <EmptyState title={title} actions={<Button onClick={job.cancel}>Cancel</Button>}>
      <progress aria-label={title} value={progress?.files} max={progress?.totalFiles} />
      <p className="numeric">{formatBytes(progress?.bytes ?? 0)} hashed</p>
    </EmptyState>
  );
}

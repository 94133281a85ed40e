import { useEffect, useState } from 'react';
import type { Failure } from '../../core/base/errors.ts';
import { failureOf } from '../../core/base/remote-failure.ts';
import type { TaskEvent } from '../../core/base/task.ts';
import type { VerifyProgress } from '../../core/verify/report.ts';
import { follow } from '../api/follow.ts';

export type OpenTask<Result> = (
  signal: AbortSignal,
) => Promise<AsyncIterable<TaskEvent<VerifyProgress, Result>>>;

interface TaskState<Result> {
  progress?: VerifyProgress;
  result?: Result;
  failure?: Failure;
}

export interface Task<Result> extends TaskState<Result> {
  again(): void;
  cancel(): void;
}

const CANCELLED: Failure = {
  code: 'cancelled',
  message: 'Cancelled before the end.',
  hint: 'Nothing is known about this record yet.',
};

/** Reads a record anew whenever `open` changes. An earlier verdict is never shown in the meantime. */
export function useTask<Result>(open: OpenTask<Result>): Task<Result> {
  const [attempt, setAttempt] = useState({ cancelled: false });
  const [state, setState] = useState<TaskState<Result>>({});
  useEffect(() => {
    setState(attempt.cancelled ? { failure: CANCELLED } : {});
    if (attempt.cancelled) return;
    return follow({
      open,
      each: (event) => setState(event),
      failed: (error) => setState({ failure: failureOf(error) }),
    });
  }, [open, attempt]);
  return {
    ...state,
    again: () => setAttempt({ cancelled: false }),
    cancel: () => setAttempt({ cancelled: true }),
  };
}

import { fork } from 'node:child_process';
import { StudioError } from '../../core/base/errors.ts';
import { workerPath } from '../../core/base/installation.ts';
import { startWorker } from '../../core/base/worker.ts';
import type { RunEvent } from '../../core/format/run/events.ts';
import type { JobOutcome } from '../../core/run/job.ts';
import type { OwnerRequest } from './owner.ts';

export interface OwnerFunctions {
  own(request: OwnerRequest): Promise<JobOutcome>;
  cancel(): void;
}

function died(): StudioError {
  const hint = 'Run `range-studio reaper` to remove what it left.';
  return new StudioError('owner-died', 'The process that was running the range died.', hint);
}

/** Hands a job to a process of its own, and returns once the range is up or the job has ended. */
export async function startDetached(
  request: OwnerRequest,
  { onEvent, signal }: { onEvent?: (event: RunEvent) => void; signal?: AbortSignal } = {},
): Promise<JobOutcome> {
  const child = fork(workerPath(import.meta.url, 'owner'), {
    detached: true,
    execArgv: [],
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const post = (message: object): void => void child.send(message, () => {});
  const { call } = startWorker<OwnerFunctions>(
    { events: child, post, kill: () => child.kill(), died },
    { report: (event: RunEvent) => onEvent?.(event) },
  );
  const cancel = (): void => void call.cancel.asEvent();
  const outcome = call.own({ ...request, starterPid: process.pid });
  signal?.addEventListener('abort', cancel);
  if (signal?.aborted) cancel();
  try {
    return await outcome;
  } finally {
    signal?.removeEventListener('abort', cancel);
    if (child.connected) child.disconnect();
    child.unref();
  }
}

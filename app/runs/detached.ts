import { fork } from 'node:child_process';
import { StudioError } from '../../core/base/errors.ts';
import { workerPath } from '../../core/base/installation.ts';
import { startWorker } from '../../core/base/worker.ts';
import type { RunEvent } from '../../core/format/run/events.ts';
import type { JobOutcome } from '../../core/run/job.ts';
import type { RunRequest } from '../../core/run/launch/launcher.ts';
import { localLauncher } from '../../core/run/launch/local-launcher.ts';
import type { Watchers } from '../../core/runtime/attached-run.ts';

export interface OwnerFunctions {
  own(request: RunRequest): Promise<JobOutcome>;
  cancel(): void;
}

function died(): StudioError {
  const hint = 'Run `range-studio reaper` to remove what it left.';
  return new StudioError('owner-died', 'The process that was running the range died.', hint);
}

/** Hands a job to a process of its own, and returns once the range is up or the job has ended. */
async function startDetached(
  request: RunRequest,
  { onEvent, signal }: Watchers = {},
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

export const detachedLauncher = localLauncher(
  // Loaded on use: `up` and `build` never attach.
  async (name) => (await import('./attach.ts')).attachRun(name),
  startDetached,
);

import { StudioError } from '../../core/base/errors.ts';
import { type StartedWorker, startWorker } from '../../core/base/worker.ts';
import type { RunEvent } from '../../core/format/run/events.ts';
import type { JobOutcome } from '../../core/run/job.ts';
import type { RunRequest } from '../../core/run/launch/launcher.ts';
import { localLauncher } from '../../core/run/launch/local-launcher.ts';
import type { Watchers } from '../../core/runtime/attached-run.ts';
import { takeOwnerProcess } from './owner-process.ts';

export interface OwnerFunctions {
  own(request: RunRequest): Promise<JobOutcome>;
  follow(id: string): Promise<void>;
  cancel(): void;
}

function died(): StudioError {
  const hint = 'Run `range-studio reaper` to remove what it left.';
  return new StudioError('owner-died', 'The process that was running the range died.', hint);
}

/** Starts a process that outlives this one, and hangs up once it has answered. */
async function inOwnProcess<T>(
  ask: (owner: StartedWorker<OwnerFunctions>['call']) => Promise<T>,
  { onEvent, signal }: Watchers = {},
): Promise<T> {
  const child = takeOwnerProcess();
  const post = (message: object): void => void child.send(message, () => {});
  const { call } = startWorker<OwnerFunctions>(
    { events: child, post, kill: () => child.kill(), died },
    { report: (event: RunEvent) => onEvent?.(event) },
  );
  const cancel = (): void => void call.cancel.asEvent();
  const outcome = ask(call);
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

export const detachedLauncher = localLauncher({
  // Loaded on use: `up` and `build` never attach.
  attach: async (name) => (await import('./attach.ts')).attachRun(name),
  startOwner: (request, watchers) =>
    inOwnProcess((owner) => owner.own({ ...request, starterPid: process.pid }), watchers),
  startFollower: (id) => inOwnProcess((owner) => owner.follow(id)),
});

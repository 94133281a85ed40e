import { fork } from 'node:child_process';
import { type Failure, StudioError } from '../../core/base/errors.ts';
import { workerPath } from '../../core/base/installation.ts';
import type { RunEvent } from '../../core/format/run/events.ts';
import type { JobOutcome } from '../../core/run/job.ts';
import type { OwnerRequest } from './owner.ts';

export type StarterMessage = { request: OwnerRequest } | { cancel: true };
export type OwnerMessage = { event: RunEvent } | { outcome: JobOutcome } | { failure: Failure };

/** Hands a job to a process of its own, and returns once the range is up or the job has ended. */
export function startDetached(
  request: OwnerRequest,
  { onEvent, signal }: { onEvent?: (event: RunEvent) => void; signal?: AbortSignal } = {},
): Promise<JobOutcome> {
  const owner = fork(workerPath(import.meta.url, 'owner'), {
    detached: true,
    execArgv: [],
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const send = (message: StarterMessage): void => void owner.send(message, () => {});
  const cancel = (): void => send({ cancel: true });
  send({ request: { ...request, starterPid: process.pid } });
  signal?.addEventListener('abort', cancel);
  if (signal?.aborted) cancel();
  return new Promise<JobOutcome>((resolve, reject) => {
    owner.on('message', (message: OwnerMessage) => {
      if ('event' in message) onEvent?.(message.event);
      else if ('outcome' in message) resolve(message.outcome);
      else reject(StudioError.from(message.failure));
    });
    owner.once('error', reject).once('disconnect', () => {
      const hint = 'Run `range-studio reaper` to remove what it left.';
      reject(new StudioError('owner-died', 'The process that was running the range died.', hint));
    });
  }).finally(() => {
    signal?.removeEventListener('abort', cancel);
    if (owner.connected) owner.disconnect();
    owner.unref();
  });
}

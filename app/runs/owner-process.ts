/** Apart from `detached.ts`, so that an owner can be starting while the command line loads its verb. */
import { type ChildProcess, fork } from 'node:child_process';
import { workerPath } from '../../core/base/installation.ts';

let ahead: { child: ChildProcess; environment: string } | undefined;

function forkOwner(): ChildProcess {
  return fork(workerPath(import.meta.url, 'owner'), {
    detached: true,
    execArgv: [],
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
}

/** If it is never taken, it ends with this process. */
export function startOwnerAhead(): void {
  const child = forkOwner().on('error', () => {});
  for (const held of [child, child.channel]) held?.unref();
  ahead = { child, environment: JSON.stringify(process.env) };
}

export function takeOwnerProcess(): ChildProcess {
  const { child, environment } = ahead ?? {};
  ahead = undefined;
  // Some flags reach an owner as settings.
  if (!child?.connected || environment !== JSON.stringify(process.env)) {
    child?.kill();
    return forkOwner();
  }
  for (const held of [child, child.channel]) held?.ref();
  return child;
}

import { utilityProcess } from 'electron';
import type { ForkTask } from '../core/base/task.ts';

export const forkUtility: ForkTask = (script) => {
  const child = utilityProcess.fork(script, [], { stdio: 'ignore', env: { ...process.env } });
  return {
    events: child,
    post: (message) => child.postMessage(message),
    // One that is still starting cannot be killed yet.
    kill: () => void (child.kill() || child.once('spawn', () => child.kill())),
  };
};

import type { RunLauncher } from '../../core/run/launch/launcher.ts';
import { listLeases } from '../../core/runtime/lease.ts';
import { progress } from '../output/print.ts';
import { cancellable, showProgress } from '../output/run-progress.ts';
import { detachedLauncher } from '../runs/detached.ts';

/** Clears up after crashed runs. It costs one folder listing when there are none. */
export async function sweepAtStart(): Promise<void> {
  if (!(await listLeases()).some(({ abandoned }) => abandoned)) return;
  const { reaped, failed } = await (await import('../../core/runtime/reaper.ts')).sweep();
  for (const { project } of reaped) progress(`Removed ${project}, whose owner had died.`);
  for (const { project, failure } of failed)
    progress(`Could not remove ${project}: ${failure.message}`);
}

/** The command line's: a run outlives the verb, shows its progress, and is cancelled by Ctrl-C. */
export const cliLauncher: RunLauncher = {
  ...detachedLauncher,
  start: (request) =>
    cancellable((signal) => detachedLauncher.start(request, { onEvent: showProgress, signal })),
};

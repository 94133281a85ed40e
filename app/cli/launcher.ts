import type { RunLauncher } from '../../core/run/launch/launcher.ts';
import { listLeases } from '../../core/runtime/lease.ts';
import { progress } from '../output/print.ts';
import { cancellable, showProgress } from '../output/run-progress.ts';
import { detachedLauncher } from '../runs/detached.ts';

/** Attaches again to the runs on other machines that nothing here follows, as after a reboot. */
export async function resumeAtStart(): Promise<void> {
  for (const { project, failure } of await detachedLauncher.resume())
    progress(`Could not attach to ${project}: ${failure.message} ${failure.hint}`);
}

/** Also clears up after crashed runs. It costs one folder listing when there are none. */
export async function sweepAtStart(): Promise<void> {
  const leases = await listLeases();
  if (leases.some(({ unattended }) => unattended)) await resumeAtStart();
  if (!leases.some(({ abandoned }) => abandoned)) return;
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

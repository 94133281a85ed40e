import { StudioError } from '../../core/base/errors.ts';
import type { JobOutcome } from '../../core/run/job.ts';
import { listLeases } from '../../core/runtime/lease.ts';
import { startDetached } from '../runs/detached.ts';
import type { OwnerRequest } from '../runs/owner.ts';
import { progress } from './output.ts';
import { cancellable, showProgress } from './run-progress.ts';

/** Clears up after crashed runs. It costs one folder listing when there are none. */
export async function sweepAtStart(): Promise<void> {
  if (!(await listLeases()).some(({ abandoned }) => abandoned)) return;
  const { reaped, failed } = await (await import('../../core/runtime/reaper.ts')).sweep();
  for (const { project } of reaped) progress(`Removed ${project}, whose owner had died.`);
  for (const { project, failure } of failed)
    progress(`Could not remove ${project}: ${failure.message}`);
}

/** Runs a job in a process of its own, with progress, and throws its failure. */
export async function startJob(request: OwnerRequest): Promise<JobOutcome> {
  const outcome = await cancellable((signal) =>
    startDetached(request, { onEvent: showProgress, signal }),
  );
  const { failure, status, project } = outcome.run;
  if (!failure) return outcome;
  if (status !== 'kept') throw StudioError.from(failure);
  const hint = `The range was kept: \`range-studio shell ${project} ${failure.details?.guest ?? ''}\` opens a shell, and \`range-studio down ${project}\` removes it.`;
  throw StudioError.from({ ...failure, hint, details: { ...failure.details, project } });
}

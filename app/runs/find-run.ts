import { StudioError } from '../../core/errors.ts';
import { type FoundLease, listLeases } from '../../core/runtime/lease.ts';

export type RunLease = FoundLease & { socket: string };

/** The leases of builds and runs, leaving out other work on the engine. */
export async function runLeases(): Promise<RunLease[]> {
  return (await listLeases()).filter((lease): lease is RunLease => lease.socket !== null);
}

/** The lease of a live run, by its id or its project. */
export async function findLiveRun(name: string): Promise<RunLease> {
  const live = (await runLeases()).filter(({ abandoned }) => !abandoned);
  const lease = live.find(({ id, project }) => id === name || project === name);
  if (lease) return lease;
  const others = live.map(({ project }) => project).join(', ');
  throw new StudioError(
    'unknown-project',
    `"${name}" is not running.`,
    others ? `Use one of: ${others}.` : 'Start a range with `range-studio up`.',
  );
}

export function ownerGone({ project }: FoundLease, cause?: unknown): StudioError {
  const hint = `If it has died, \`range-studio down ${project}\` removes what is left and seals its record.`;
  return new StudioError(
    'owner-unreachable',
    `The process that runs ${project} did not answer.`,
    hint,
    { cause },
  );
}

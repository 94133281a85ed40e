import { dirname, resolve } from 'node:path';
import { StudioError } from '../base/errors.ts';
import type { StoredRun } from '../format/run/state.ts';
import { type FoundLease, findLease, listLeases } from './lease.ts';
import { listRuns, readRun } from './run-store.ts';

const USUAL_PROJECT = /^ir-.+-[0-9a-f]{12}(-build)?$/;

export type RunLease = FoundLease & { socket: string };

/** A run is named by its id or its project. */
export function hasName(name: string): (run: { id: string; project: string }) => boolean {
  return ({ id, project }) => id === name || project === name;
}

export async function requireRun(id: string): Promise<StoredRun> {
  const run = await readRun(id);
  if (run) return run;
  throw new StudioError('unknown-run', `There is no run "${id}".`, 'Pick one from the list.');
}

/** The leases of builds and runs, leaving out other work on the engine. */
export async function runLeases(): Promise<RunLease[]> {
  return (await listLeases()).filter((lease): lease is RunLease => lease.socket !== null);
}

/** By its run's id or its project. */
export async function findRunLease(name: string): Promise<RunLease | undefined> {
  const lease = await findLease(name);
  return lease?.socket ? (lease as RunLease) : (await runLeases()).find(hasName(name));
}

/** Whether `name` is the range's name, folder or file. A copy that was given a name has only that. */
async function isRunOf(name: string, lease: RunLease): Promise<boolean> {
  const run = USUAL_PROJECT.test(lease.project) ? await readRun(lease.id) : undefined;
  if (!run) return false;
  return run.range === name || [run.path, dirname(run.path)].includes(resolve(name));
}

/** The project that `name` stands for. A project or id, even of a past run, stands for itself. */
export async function projectNamed(name: string): Promise<string> {
  const isNamed = hasName(name);
  const leases = await runLeases();
  if (leases.some(isNamed)) return name;
  const projects: string[] = [];
  for (const lease of leases) if (await isRunOf(name, lease)) projects.push(lease.project);
  if (projects.length === 0 || (await listRuns()).some(isNamed)) return name;
  if (projects.length === 1) return projects[0] ?? name;
  throw new StudioError(
    'ambiguous-project',
    `${projects.length} ranges named "${name}" are running.`,
    `Use one of: ${projects.join(', ')}.`,
  );
}

/** The lease of a live run, by its id, its project or its range. */
export async function findLiveRun(name: string): Promise<RunLease> {
  const byId = await findLease(name);
  if (byId?.socket && !byId.abandoned) return byId as RunLease;
  const meant = await projectNamed(name);
  const live = (await runLeases()).filter(({ abandoned }) => !abandoned);
  const lease = live.find(hasName(meant));
  if (lease) return lease;
  const others = live.map(({ project }) => project).join(', ');
  throw new StudioError(
    'unknown-project',
    `"${name}" is not running.`,
    others ? `Use one of: ${others}.` : 'Start a range with `range-studio up`.',
  );
}

export function ownerGone({ project, far }: FoundLease, cause?: unknown): StudioError {
  const hint = far
    ? '`range-studio ps` attaches to it again, and says how it stands.'
    : `If it has died, \`range-studio down ${project}\` removes what is left and seals its record.`;
  return new StudioError(
    'owner-unreachable',
    `The process that runs ${project} did not answer.`,
    hint,
    { cause },
  );
}

export async function refuseEvaluated(project: string): Promise<void> {
  const challenge = (await readRun((await findLiveRun(project)).id))?.challenge;
  if (challenge === undefined) return;
  throw new StudioError(
    'range-under-evaluation',
    `The challenge "${challenge}" is being played in ${project}, and a shell would pass for its player's.`,
    'Add --player if you are that player, or look around with `range-studio exec`, which is recorded as the oracle.',
  );
}

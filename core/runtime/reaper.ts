import { rm } from 'node:fs/promises';
import type { Failure } from '../base/errors.ts';
import { toFailure } from '../base/errors.ts';
import { unlessMissing } from '../base/files.ts';
import { withLock } from '../base/lock.ts';
import { isAlive } from '../base/processes.ts';
import { lockPath } from '../base/state-paths.ts';
import { waitUntil } from '../base/waiting.ts';
import type { Binding } from '../format/record/binding.ts';
import type { Lease, StoredRun } from '../format/run/state.ts';
import { hasEnded } from '../format/run/state.ts';
import { keepBinding } from '../storage/record/binding.ts';
import { connectHolder, connectRuntime, findRuntime } from './connect-runtime.ts';
import { appendEvent } from './event-log.ts';
import { freeRevokedLease, listLeases, revokeLease } from './lease.ts';
import { sealAbandonedRecord } from './recording/record-store.ts';
import { readRun, saveRun } from './run-store.ts';
import type { RangeRuntime, RunHolder } from './runtime.ts';

const WIND_DOWN_MS = 120_000;

export interface Sweep {
  reaped: { project: string; binding: Binding | null }[];
  failed: { project: string; failure: Failure }[];
}

async function sealAbandoned({ id, project, evidence }: StoredRun): Promise<Binding | undefined> {
  if (!evidence) return undefined;
  const binding = await unlessMissing(
    sealAbandonedRecord(evidence, { leaseId: id, sampleId: project }),
  );
  if (!binding) return undefined;
  await keepBinding(id, binding);
  appendEvent(id, { type: 'sealed', binding });
  return binding;
}

/** The engine that may hold what a run created. */
async function runtimeOf(id: string, connected?: RangeRuntime): Promise<RunHolder | undefined> {
  const run = await readRun(id);
  // With no summary we cannot tell whether anything was created, so look.
  if (!run) return connected ?? connectRuntime();
  if (!run.engine) return undefined;
  return run.engine === connected?.address ? connected : connectHolder(run.engine);
}

/** Blocks renewal, tears the range down, seals its record, and only then frees the lease. */
export async function reap(lease: Lease, connected?: RangeRuntime): Promise<Binding | undefined> {
  await revokeLease(lease.id);
  // Before the lock, so that a machine that does not answer holds up no other sweep.
  return release(lease, await runtimeOf(lease.id, connected));
}

/** Seals a run's record and frees its lease, for a machine that will never answer again. */
export async function writeOff(lease: Lease): Promise<Binding | undefined> {
  await revokeLease(lease.id);
  return release(lease, undefined);
}

function release(lease: Lease, runtime: RunHolder | undefined): Promise<Binding | undefined> {
  return withLock(lockPath('reaper'), async () => {
    const run = await readRun(lease.id);
    if (runtime) await runtime.removeRun(lease.id);
    const binding = run && (await sealAbandoned(run));
    if (run && !hasEnded(run.status)) {
      appendEvent(run.id, { type: 'status', status: 'reaped' });
      await saveRun({
        ...run,
        status: 'reaped',
        ended: Date.now() / 1000,
        interruption: undefined,
      });
    }
    if (lease.socket) await rm(lease.socket, { force: true }).catch(() => {});
    await freeRevokedLease(lease.id);
    return binding;
  });
}

/** Ours, but under no lease: the state folder was lost, or a creation outran a sweep. */
export async function findOrphans(
  runtime: RangeRuntime,
): Promise<{ id: string; project: string }[]> {
  const runs = await runtime.listRuns();
  // Read last: a lease is taken before anything is created, and freed after all of it is gone.
  const leased = new Set((await listLeases()).map(({ id }) => id));
  const orphans = runs.filter(({ id }) => !leased.has(id));
  // Such a far owner holds the only whole record, and removes itself in time.
  const isKept = async (id: string): Promise<boolean> =>
    (await readRun(id))?.failure?.code === 'record-copy-differs';
  const kept = await Promise.all(orphans.map(({ id }) => isKept(id)));
  return orphans.filter((_, index) => !kept[index]);
}

/** An owner whose starter died before the range was up removes it by itself. Waits for that. */
export async function awaitWindDowns(): Promise<void> {
  const isWindingDown = async ({ id, starter, owner }: Lease): Promise<boolean> => {
    if (!starter || isAlive(starter) || !isAlive(owner)) return false;
    const { status, interruption } = (await readRun(id)) ?? {};
    return status !== 'running' && status !== 'kept' && !interruption;
  };
  const noneLeft = async (): Promise<boolean> => {
    const live = (await listLeases()).filter(({ abandoned }) => !abandoned);
    return !(await Promise.all(live.map(isWindingDown))).includes(true);
  };
  await waitUntil(noneLeft, { timeoutMs: WIND_DOWN_MS });
}

/** Reaps every abandoned run and, given an engine, every orphan. A failure is left for the next sweep. */
export async function sweep(runtime?: RangeRuntime): Promise<Sweep> {
  const result: Sweep = { reaped: [], failed: [] };
  const attempt = async (project: string, work: Promise<Binding | undefined>): Promise<void> => {
    try {
      result.reaped.push({ project, binding: (await work) ?? null });
    } catch (error) {
      result.failed.push({ project, failure: toFailure(error) });
    }
  };
  for (const lease of await listLeases()) {
    if (lease.abandoned) await attempt(lease.project, reap(lease, runtime));
  }
  if (!runtime) return result;
  for (const { id, project } of await findOrphans(runtime)) {
    await attempt(
      project,
      runtime.removeRun(id).then(() => undefined),
    );
  }
  return result;
}

/** Sweeps with the chosen engine. If that does not answer, runs on other engines are still reaped. */
export async function sweepEverywhere(): Promise<Sweep> {
  const failed: Sweep['failed'] = [];
  const runtime = await findRuntime().catch((error: unknown) => {
    failed.push({ project: 'engine', failure: toFailure(error) });
    return undefined;
  });
  const result = await sweep(runtime);
  return { ...result, failed: [...result.failed, ...failed] };
}

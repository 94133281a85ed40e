import { StudioError } from '../../base/errors.ts';
import type { Binding } from '../../format/record/binding.ts';
import { hasEnded } from '../../format/run/state.ts';
import { findRuntime } from '../../runtime/connect-runtime.ts';
import { findRunLease, hasName, ownerGone } from '../../runtime/find-run.ts';
import { findLease } from '../../runtime/lease.ts';
import { findOrphans, reap } from '../../runtime/reaper.ts';
import { listRuns, readRun } from '../../runtime/run-store.ts';
import { keptBinding } from '../../storage/record/binding.ts';

/** Asks a run's owner to stop it or, failing that, removes what is left and seals its record. */
export async function stopRun(
  name: string,
  askOwner: (id: string) => Promise<{ binding: Binding | null }>,
): Promise<Binding | null> {
  const isNamed = hasName(name);
  const lease = await findRunLease(name);
  if (lease && !lease.abandoned) {
    const stopped = await askOwner(lease.id).catch(() => undefined);
    const { failure, status = 'preparing', interruption } = (await readRun(lease.id)) ?? {};
    const held = await findLease(lease.id);
    // A sweep would throw away all that its owner has recorded and we have not fetched.
    if (held?.far && !held.abandoned && !hasEnded(status)) {
      if (!interruption) throw ownerGone(held);
      const hint = `It is stopped, and its record fetched, as soon as that is over. If the machine is gone for good, \`range-studio remote remove NAME --force\` seals what is here.`;
      throw StudioError.from({ ...interruption, hint });
    }
    if (stopped && failure?.details?.stage === 'teardown') throw StudioError.from(failure);
    if (stopped) return stopped.binding;
  }
  // Looked up again: an owner that did not answer may simply have finished.
  const left = await findRunLease(name);
  if (left) return (await reap(left)) ?? null;
  const past = (await listRuns()).find(isNamed);
  const runtime = await findRuntime().catch(() => undefined);
  for (const { id } of runtime ? (await findOrphans(runtime)).filter(isNamed) : [])
    await runtime?.removeRun(id);
  return (past && (await keptBinding(past.id))) ?? null;
}

import { type FoundLease, listLeases } from '../lease.ts';
import { readRun } from '../run-store.ts';

/** The runs that have, or may have left, something on that engine. */
export async function leasesOn(address: string): Promise<FoundLease[]> {
  const leases = await listLeases();
  const runs = await Promise.all(leases.map(({ id }) => readRun(id)));
  return leases.filter((_, index) => runs[index]?.engine === address);
}

import { readJson, replaceJson } from '../../base/files.ts';
import { bindingFile } from '../../base/state-paths.ts';
import type { Binding } from '../../format/record/binding.ts';
import { keptSchema } from '../../format/record/kept-binding.ts';

// The id may come from a record that somebody else made, so it must not be able to name a path.
function keptPath(leaseId: string): string {
  const name = leaseId.replace(/[^\w-]/g, (unit) => `%${unit.charCodeAt(0).toString(16)}.`);
  return bindingFile(name.slice(0, 200));
}

export function keepBinding(leaseId: string, binding: Binding): Promise<void> {
  return replaceJson(keptPath(leaseId), { version: 1, ...binding });
}

/** The binding that this machine kept when that run was sealed. */
export async function keptBinding(leaseId: string): Promise<Binding | undefined> {
  const { data } = keptSchema.safeParse(await readJson(keptPath(leaseId)));
  return data && { location: data.location, seals: data.seals, chain_heads: data.chain_heads };
}

/** The seal digests kept for the first of these runs that this machine knows. */
export async function keptSeals(
  leaseIds: (string | null | undefined)[],
): Promise<Binding['seals'] | undefined> {
  const bindings = await Promise.all(leaseIds.map((id) => (id ? keptBinding(id) : undefined)));
  return bindings.find(Boolean)?.seals;
}

import { readChecks } from '../challenge/proof/checks.ts';
import type { Proof } from '../format/build/manifest.ts';
import { resolveInputs } from './inputs.ts';
import { readManifests } from './manifest.ts';
import { prepare } from './prepare.ts';

/** The proof of a range as its files are now. An edit since the last build leaves it with none. */
export async function currentProof(path: string): Promise<Proof | undefined> {
  const { loaded, plan } = await prepare({ path });
  const checks = await readChecks(loaded);
  const proven = (await readManifests(plan.range.name)).filter(
    ({ spec_hash, proof }) => spec_hash === plan.range.spec_hash && proof?.key === checks?.key,
  );
  if (proven.length === 0) return undefined;
  const inputs = [...(await resolveInputs(loaded, plan))];
  return proven.find(({ guests }) =>
    inputs.every(([name, { digest }]) => guests[name]?.inputs === digest),
  )?.proof;
}

import { adoptBuild } from '../build/existing-build.ts';
import { findIdenticalBuild } from '../build/find-build.ts';
import { resolveInputs } from '../build/inputs.ts';
import { readManifests } from '../build/manifest.ts';
import { type PrepareOptions, prepare, requireRealizable } from '../build/prepare.ts';
import { proofState } from '../build/proof-state.ts';
import { withRangeLock } from '../build/range-lock.ts';
import type { BuildResult } from '../build/types.ts';
import { readChecks } from '../challenge/proof/checks.ts';
import { findRuntime } from '../runtime/connect-runtime.ts';

/** The answer to a build that has nothing to do, found without starting a job. */
export async function unchangedBuild(options: PrepareOptions): Promise<BuildResult | undefined> {
  const prepared = await prepare(options);
  const { loaded, plan } = prepared;
  requireRealizable(prepared);
  const checks = await readChecks(loaded);
  const inputs = await resolveInputs(loaded, plan);
  const runtime = (await readManifests(plan.range.name)).length > 0 && (await findRuntime());
  if (!runtime) return undefined;
  return withRangeLock(plan.range.name, async () => {
    const manifest = await findIdenticalBuild(runtime.imageStore, prepared, inputs);
    const isSettled = manifest && proofState(manifest, checks) === 'settled';
    return isSettled ? adoptBuild(manifest, checks) : undefined;
  });
}

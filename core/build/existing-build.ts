/** What is left to do when a range's guests are built already. */

import type { Checks } from '../challenge/proof/checks.ts';
import type { Manifest } from '../format/build/manifest.ts';
import { manifestPath, publishManifest, readManifests } from './manifest.ts';
import { proofState, requireNotRefused } from './proof-state.ts';
import { type ProofHost, proveBuild } from './prove-build.ts';
import type { BuildOptions, BuildResult, BuildSubject } from './types.ts';

/** Makes an identical earlier build the current one again, as after an edit is undone. */
export async function adoptBuild(
  manifest: Manifest,
  checks: Checks | undefined,
): Promise<BuildResult> {
  const [current] = await readManifests(manifest.range);
  if (JSON.stringify(current) !== JSON.stringify(manifest)) await publishManifest(manifest);
  const reused = Object.keys(manifest.guests);
  return {
    cached: true,
    rebuilt: [],
    reused,
    manifest: manifestPath(manifest.range),
    verified_at: manifest.verified_at,
    proof: (checks && manifest.proof) ?? null,
  };
}

/** For a build whose guests need nothing: runs its checks, unless they have passed as they are. */
export async function settleProof(
  host: ProofHost,
  { loaded, checks }: Pick<BuildSubject, 'loaded' | 'checks'>,
  manifest: Manifest,
  { proveOnly, isForRun }: BuildOptions,
): Promise<BuildResult> {
  const state = proofState(manifest, checks);
  if (state === 'settled' && !proveOnly) return adoptBuild(manifest, checks);
  if (state === 'refused' && isForRun) requireNotRefused(manifest, loaded.folder);
  const proven = await proveBuild(host, manifest, checks, { savesRefusal: !proveOnly });
  return { ...(await adoptBuild(proven, checks)), cached: false };
}

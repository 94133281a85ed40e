import type { Checks } from '../challenge/proof/checks.ts';
import type { ProofOutcome } from '../challenge/proof/prove.ts';
import type { Manifest } from '../format/build/manifest.ts';
import type { RunContext } from '../runtime/run-context.ts';
import { manifestPath, publishManifest } from './manifest.ts';

export interface ProofHost extends RunContext {
  /** Boots a manifest's images as a run would, and runs the checks on them. */
  prove(manifest: Manifest, checks: Checks): Promise<ProofOutcome>;
}

function saveManifest(host: RunContext, manifest: Manifest): Promise<void> {
  const fields = { path: manifestPath(manifest.range), proof: manifest.proof?.status };
  return host.stage('manifest', fields, async () => {
    host.signal.throwIfAborted();
    await publishManifest(manifest);
  });
}

/** Saves new captures as refused until they are proven, so that a cancelled proof costs no rebuild. */
export function saveUnproven(manifest: Manifest): Promise<void> {
  const checked_at = new Date().toISOString();
  return publishManifest({
    ...manifest,
    proof: { status: 'refused', key: null, checked_at, results: [] },
  });
}

/** Proves a build and saves the verdict in its manifest. A refusal is thrown. */
export async function proveBuild(
  host: ProofHost,
  manifest: Manifest,
  checks: Checks | undefined,
  { savesRefusal }: { savesRefusal: boolean },
): Promise<Manifest> {
  const outcome = checks && (await host.prove(manifest, checks));
  const stamped = { ...manifest, proof: outcome?.proof };
  if (savesRefusal || !outcome?.refusal) await saveManifest(host, stamped);
  if (outcome?.refusal) throw outcome.refusal;
  return stamped;
}

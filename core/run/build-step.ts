import { StudioError } from '../base/errors.ts';
import { buildRange } from '../build/build.ts';
import { settleProof } from '../build/existing-build.ts';
import { findBuild, notBuilt } from '../build/find-build.ts';
import { resolveInputs } from '../build/inputs.ts';
import type { Prepared } from '../build/prepare.ts';
import { proofState } from '../build/proof-state.ts';
import { withRangeLock } from '../build/range-lock.ts';
import type { BuildHost, BuildResult } from '../build/types.ts';
import { requirePlayable } from '../challenge/playable.ts';
import { readChecks } from '../challenge/proof/checks.ts';
import type { Manifest } from '../format/build/manifest.ts';
import type { BuildWork, JobOptions } from './job-options.ts';

/** What a job is to build or prove, if anything. It refuses what it can before an engine is started. */
export async function resolveBuildWork(
  prepared: Prepared,
  { mode, buildFirst, buildIfNeeded, proveOnly }: JobOptions,
): Promise<BuildWork | undefined> {
  const { loaded, plan, isBundle } = prepared;
  if (mode === 'run' && (isBundle || !(buildFirst || buildIfNeeded))) return undefined;
  const checks = await readChecks(loaded);
  if (proveOnly && !checks) {
    throw new StudioError(
      'no-checks',
      `${loaded.folder} has no checks to run.`,
      'Put reference.sh, insufficient.sh and forged.sh in checks/<challenge id>/ beside range.yaml.',
    );
  }
  if (mode === 'run' && !checks && !plan.requirements.build) return undefined;
  for (const challenge of checks ? loaded.challenges : [])
    await requirePlayable({ loaded, plan, challenge, exemptJudges: true });
  if (plan.requirements.build && (mode === 'run' || proveOnly)) {
    const { manifest, reason } = await findBuild({ ...prepared, imageStore: undefined });
    if (proveOnly && !manifest) throw notBuilt(prepared, reason);
    if (manifest && (proveOnly || buildIfNeeded || manifest.pulled))
      return { checks, inputs: undefined };
  }
  return { checks, inputs: await resolveInputs(loaded, plan) };
}

/** Null when a run found nothing to do. */
export async function doBuildWork(
  host: BuildHost,
  prepared: Prepared,
  { checks, inputs }: BuildWork,
  job: JobOptions,
): Promise<BuildResult | null> {
  const { loaded, plan } = prepared;
  const options = { ...job, isForRun: job.mode === 'run' };
  const find = (): ReturnType<typeof findBuild> =>
    findBuild({ ...prepared, imageStore: host.imageStore });
  const needsNothing = (manifest: Manifest): boolean =>
    options.isForRun && proofState(manifest, checks) === 'settled';
  if (!inputs) {
    const { manifest, reason } = await find();
    if (manifest && needsNothing(manifest)) return null;
    if (!manifest && job.proveOnly) throw notBuilt(prepared, reason);
    // Looked up again under the lock: another run may have proven it while we waited.
    const prove = async (): Promise<BuildResult | undefined> => {
      const current = (await find()).manifest;
      return current && settleProof(host, { loaded, checks }, current, options);
    };
    const waiter = options.isForRun ? host : undefined;
    const result = manifest && (await withRangeLock(plan.range.name, prove, waiter));
    if (result) return result;
  }
  const subject = { ...prepared, checks, inputs: inputs ?? (await resolveInputs(loaded, plan)) };
  return buildRange(host, subject, options);
}

/** A build fixes only the guests that it captured, and the others may have changed since its proof. */
export function otherImagesNotice(
  { loaded }: Prepared,
  { proof, guests, base_images }: Manifest,
  images: Map<string, { id: string }>,
): string | undefined {
  const changed = [...images].flatMap(([name, { id }]) =>
    guests[name] || base_images[name] === id ? [] : `"${name}"`,
  );
  if (!proof || changed.length === 0) return undefined;
  return `This range was proven with another image for ${changed.join(', ')}. \`range-studio build ${loaded.folder}\`, with the same --image and --runtime options, proves it with this one.`;
}

/** A warning for a run that boots a build whose checks have not passed as they now are. */
export async function unprovenNotice(
  { loaded }: Prepared,
  manifest: Manifest,
): Promise<string | undefined> {
  const checks = await readChecks(loaded).catch(() => undefined);
  if (proofState(manifest, checks) === 'settled') return undefined;
  const since = manifest.proof ? 'have changed since they last passed' : 'have never been run';
  return `This range's challenges or checks ${since}. \`range-studio prove ${loaded.folder}\` runs them.`;
}

/**
 * A build boots a range, runs the recipes of each guest that has changed (`make-guests`), checks what
 * the definition declares (`verify`), captures those guests as images, and proves the challenges
 * (`prove-build`). Its `manifest` names the images. A run starts from `prepare`, which loads and
 * plans a range, and `find-build` gives it the manifest that fits.
 */
import { runPath } from '../base/state-paths.ts';
import { allFinished } from '../base/waiting.ts';
import type { Manifest } from '../format/build/manifest.ts';
import { dockerfileBuilds } from '../runtime/guest-containers.ts';
import { collectGarbage } from './built-images.ts';
import { settleProof } from './existing-build.ts';
import { containersDigest, findIdenticalBuild } from './find-build.ts';
import { bootAndProvision, captureGuest } from './make-guests.ts';
import { manifestPath } from './manifest.ts';
import { proveBuild, saveUnproven } from './prove-build.ts';
import { withRangeLock } from './range-lock.ts';
import { resolveGuests } from './resolve-guests.ts';
import type { BuildHost, BuildOptions, BuildResult, BuildSubject } from './types.ts';
import { verifyRange } from './verify.ts';

async function buildLocked(
  host: BuildHost,
  subject: BuildSubject,
  options: BuildOptions,
): Promise<BuildResult> {
  const { loaded, plan, inputs, checks } = subject;
  const mayRepeat = !options.reverify && !options.stopBeforeCapture;
  const findIdentical = async (): Promise<Manifest | undefined> =>
    mayRepeat ? findIdenticalBuild(host.imageStore, subject, inputs) : undefined;
  // A pulled build brought its own images, so the catalog's need not be made for it.
  const early = await findIdentical();
  if (early?.pulled) return settleProof(host, subject, early, options);
  const bases = await host.imageStore.ensureForGuests(
    host,
    plan.guests,
    dockerfileBuilds(subject, options.uplinkNetwork),
  );
  const identical = early ?? (await findIdentical());
  const { reused, stale } = await host.stage('resolve', {}, async (fields) => {
    const sorted = await resolveGuests(host, subject, bases);
    Object.assign(fields, { rebuilt_guests: sorted.stale.size, reused_guests: sorted.reused.size });
    return sorted;
  });
  if (identical) return settleProof(host, subject, identical, options);

  const vms = plan.guests.filter(({ kind }) => kind === 'vm').map(({ name }) => name);
  const manifest: Manifest = {
    format_version: 1,
    range: plan.range.name,
    spec_hash: plan.range.spec_hash,
    spec: loaded.range,
    verified_at: new Date().toISOString(),
    base_images: Object.fromEntries([...bases].map(([name, { id }]) => [name, id])),
    guests: Object.fromEntries(reused),
    ...(vms.length > 0 && { vms }),
    containers: containersDigest(plan),
    verification: [],
  };
  const result = { cached: false, rebuilt: [...stale.keys()], reused: [...reused.keys()] };
  // Booting tries the health checks. A proof boots the range anyway.
  const isTried = manifest.containers !== undefined && !checks;
  if (plan.requirements.build || isTried || options.stopBeforeCapture) {
    const range = await bootAndProvision(host, subject, { bases, reused, stale }, options);
    manifest.verification = await verifyRange(host, loaded, range, runPath(host.runId, 'verify'));
    manifest.verified_at = new Date().toISOString();
    if (options.stopBeforeCapture)
      return { ...result, manifest: null, verified_at: manifest.verified_at, proof: null };
    const captured = await allFinished(
      [...stale].map(([name, provenance]) => captureGuest(host, subject, range, name, provenance)),
    );
    Object.assign(manifest.guests, Object.fromEntries(captured));
    await host.tearDown();
  }
  host.signal.throwIfAborted();
  if (checks && stale.size > 0) await saveUnproven(manifest);
  const savesRefusal = !options.proveOnly;
  const { proof = null, verified_at } = await proveBuild(host, manifest, checks, { savesRefusal });
  return { ...result, manifest: manifestPath(manifest.range), verified_at, proof };
}

/** Brings a range's captured images up to date with its definition and recipes. */
export function buildRange(
  host: BuildHost,
  subject: BuildSubject,
  options: BuildOptions,
): Promise<BuildResult> {
  const range = subject.plan.range.name;
  const build = async (): Promise<BuildResult> => {
    const result = await buildLocked(host, subject, options).catch(async (error: unknown) => {
      // Guests captured before the failure belong to no manifest.
      await collectGarbage(host.imageStore, range).catch(() => {});
      throw error;
    });
    if (result.cached || !result.manifest) return result;
    await host.stage('gc', {}, async (fields) => {
      const removed = (await collectGarbage(host.imageStore, range)).filter(
        ({ kind }) => kind === 'built',
      );
      Object.assign(fields, {
        images: removed.length,
        bytes: removed.reduce((sum, { bytes }) => sum + bytes, 0),
      });
    });
    return result;
  };
  return withRangeLock(range, build, options.isForRun ? host : undefined);
}

import type { Checks } from '../challenge/proof/checks.ts';
import type { Proof } from '../challenge/proof/types.ts';
import { exec } from '../channel/operations.ts';
import type { LoadedRange } from '../definition/load.ts';
import { StudioError } from '../errors.ts';
import { withLock } from '../lock.ts';
import type { Plan } from '../plan/types.ts';
import { unconfigureScript } from '../runtime/guest-files.ts';
import {
  ensureGuestImages,
  ensureImage,
  type Image,
  withDigests,
} from '../runtime/images/resolve.ts';
import type { BootOptions, LiveRange } from '../runtime/live-range.ts';
import { runPath } from '../runtime/run-store.ts';
import type { Reporter } from '../runtime/workplace.ts';
import { setting } from '../settings.ts';
import { allFinished } from '../waiting.ts';
import { type BuildPlan, withBuildEgress } from './build-plan.ts';
import { captureNames, collectGarbage, lockRange, rangeLockPath } from './built-images.ts';
import { buildKey, findIdenticalBuild, findReusable } from './find-build.ts';
import type { GuestInputs } from './inputs.ts';
import {
  type BuiltGuest,
  type Manifest,
  manifestPath,
  publishManifest,
  readManifests,
} from './manifest.ts';
import { proofState, requireNotRefused } from './proof-state.ts';
import { type ProofHost, proveBuild, saveUnproven } from './prove-build.ts';
import { provision, requireCapturable } from './provision.ts';
import type { SettleOptions } from './settle.ts';
import { verifyRange } from './verify.ts';

export interface BuildOptions extends SettleOptions {
  /** Boot and verify even when nothing has changed. */
  reverify?: boolean;
  /** Stop after verification, with the range up, nothing captured and no manifest. */
  stopBeforeCapture?: boolean;
  /** Run the checks again on what is built. A pass is saved, and a failure changes nothing. */
  proveOnly?: boolean;
  /** Wait for another build of the range, and take a refusal as final until something changes. */
  isForRun?: boolean;
  recipeBudgetSeconds?: number;
  buildNameserver?: string;
  uplinkNetwork?: string;
}

export interface BuildSubject {
  loaded: LoadedRange;
  plan: Plan;
  aliased: Set<string>;
  inputs: Map<string, GuestInputs>;
  checks: Checks | undefined;
}

/** The build's owner holds its range, so that it can keep one that failed. */
export interface BuildHost extends ProofHost {
  runId: string;
  boot(
    options: Pick<BootOptions, 'plan' | 'images' | 'forwardDns' | 'uplinkNetwork'>,
  ): Promise<LiveRange>;
  tearDown(): Promise<void>;
}

export interface BuildResult {
  cached: boolean;
  rebuilt: string[];
  reused: string[];
  /** The manifest's path, or null when none was made. */
  manifest: string | null;
  verified_at: string;
  /** Null when the range has no checks, or they were not reached. */
  proof: Proof | null;
}

type Provenance = Omit<BuiltGuest, 'image'>;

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

/** While another process holds the lock this refuses, unless it is given a `waiter` to tell. */
export async function withRangeLock<T>(
  range: string,
  work: () => Promise<T>,
  waiter?: Reporter,
): Promise<T> {
  const unlock = await lockRange(range);
  if (!unlock && waiter) {
    const message = `Waiting for another build of "${range}" to finish.`;
    waiter.emit({ type: 'notice', code: 'build-in-progress', message });
    return withLock(rangeLockPath(range), work, waiter.signal);
  }
  if (!unlock) {
    const hint = 'Wait for that build to finish; `range-studio ps` shows it.';
    const details = { stage: 'resolve' };
    throw new StudioError(
      'build-in-progress',
      `The range "${range}" is being built already.`,
      hint,
      { details },
    );
  }
  try {
    return await work();
  } finally {
    await unlock();
  }
}

/** Sorts the guests with content into those captured before and those to make now. */
async function resolveGuests(
  host: BuildHost,
  { plan, inputs }: BuildSubject,
  bases: Map<string, Image>,
): Promise<{ reused: Map<string, BuiltGuest>; stale: Map<string, Provenance> }> {
  const manifests = await readManifests(plan.range.name);
  const reused = new Map<string, BuiltGuest>();
  const stale = new Map<string, Provenance>();
  for (const { name, image } of plan.guests) {
    const [guest, base] = [inputs.get(name), bases.get(name)];
    if (!guest || !base) continue;
    requireCapturable(guest, base);
    const key = buildKey(guest, base.id);
    const earlier = await findReusable(host.engine, manifests, name, key);
    const recipes = guest.steps.map(({ recipe, digest }) => ({
      name: recipe.name,
      version: recipe.version,
      digest,
    }));
    if (earlier) reused.set(name, earlier);
    else
      stale.set(name, {
        key,
        inputs: guest.digest,
        base: { name: image.name, digest: base.id },
        recipes,
      });
  }
  return { reused, stale };
}

function planFor(
  { loaded, plan, inputs }: BuildSubject,
  stale: string[],
  options: BuildOptions,
): BuildPlan {
  const isOffline =
    loaded.studio.build?.egress === false ||
    (options.uplinkNetwork ?? setting('UPLINK_NETWORK')) === 'none';
  return withBuildEgress(
    plan,
    isOffline ? [] : stale.filter((name) => inputs.get(name)?.steps.length),
  );
}

function captureGuest(
  host: BuildHost,
  range: LiveRange,
  name: string,
  provenance: Provenance,
): Promise<[string, BuiltGuest]> {
  return host.stage('capture', { guest: name }, async (fields) => {
    const guest = range.guest(name);
    await exec(guest.channel, guest.channel.script(unconfigureScript(guest.plan)));
    await guest.shutDown();
    host.signal.throwIfAborted();
    const { tag, labels } = captureNames(range.plan.range.name, name, provenance);
    const image = await guest.capture(tag, labels);
    fields.digest = image;
    return [name, { ...provenance, image }];
  });
}

async function buildLocked(
  host: BuildHost,
  subject: BuildSubject,
  options: BuildOptions,
): Promise<BuildResult> {
  const { loaded, plan, inputs, checks } = subject;
  const mayRepeat = !options.reverify && !options.stopBeforeCapture;
  const findIdentical = async (): Promise<Manifest | undefined> =>
    mayRepeat ? findIdenticalBuild(host.engine, subject, inputs) : undefined;
  // A pulled build brought its own images, so the catalog's need not be made for it.
  const early = await findIdentical();
  if (early?.pulled) return settleProof(host, subject, early, options);
  const bases = await ensureGuestImages(host, plan.guests);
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
    verification: [],
  };
  const result = { cached: false, rebuilt: [...stale.keys()], reused: [...reused.keys()] };
  if (plan.requirements.build || options.stopBeforeCapture) {
    const images = new Map(bases);
    for (const [name, { image }] of reused) images.set(name, await ensureImage(host, image));
    const { plan: buildPlan, opened, connected } = planFor(subject, result.rebuilt, options);
    const range = await host.boot({
      plan: withDigests(buildPlan, images),
      images,
      forwardDns: { networks: opened, nameserver: options.buildNameserver },
      uplinkNetwork: loaded.studio.build?.egress === false ? 'none' : options.uplinkNetwork,
    });
    const work = {
      ...options,
      definition: loaded.range,
      range,
      connected,
      logFolder: runPath(host.runId, 'recipes'),
    };
    await provision(
      host,
      [...inputs.values()].filter(({ guest }) => stale.has(guest.name)),
      work,
    );
    manifest.verification = await verifyRange(host, loaded, range, runPath(host.runId, 'verify'));
    manifest.verified_at = new Date().toISOString();
    if (options.stopBeforeCapture)
      return { ...result, manifest: null, verified_at: manifest.verified_at, proof: null };
    const captured = await allFinished(
      [...stale].map(([name, provenance]) => captureGuest(host, range, name, provenance)),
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
      await collectGarbage(host.engine, range).catch(() => {});
      throw error;
    });
    if (result.cached || !result.manifest) return result;
    await host.stage('gc', {}, async (fields) => {
      const removed = await collectGarbage(host.engine, range);
      Object.assign(fields, {
        images: removed.length,
        bytes: removed.reduce((sum, { bytes }) => sum + bytes, 0),
      });
    });
    return result;
  };
  return withRangeLock(range, build, options.isForRun ? host : undefined);
}

/**
 * A clone is a run of a range with one guest. This file provisions, starts and stops clones;
 * `exec.ts`, `shell.ts`, `links.ts` and `collect.ts` work in them. Each reaches the run through a
 * `CloneRunner`, and writes what it did into the journal.
 */

import { messageOf, StudioError } from '../../base/errors.ts';
import { readJson, replaceFile } from '../../base/files.ts';
import { withLock } from '../../base/lock.ts';
import { engagementPath, profileFolder } from '../../base/state-paths.ts';
import { allFinished } from '../../base/waiting.ts';
import { readManifest } from '../../build/manifest.ts';
import { prepare } from '../../build/prepare.ts';
import { planWithDigests } from '../../build/run-images.ts';
import { clonesOf, profileOf } from '../../format/engagement.ts';
import type { NewEntry } from '../../format/journal/entry.ts';
import { asObject, asText, eventOf, lifecycle, timestamp } from '../../format/journal/entry.ts';
import { indentedJson } from '../../format/journal/exact-json.ts';
import type { Binding } from '../../format/record/binding.ts';
import { provenanceKey } from '../../format/vault/file-names.ts';
import { connectRuntime } from '../../runtime/connect-runtime.ts';
import { runLeases } from '../../runtime/find-run.ts';
import { expiries } from '../approvals.ts';
import { leftBehind } from '../artifacts.ts';
import { OUT_OF_TIME, requireTimeLeft } from '../budget.ts';
import { GUEST, writeProfileRange } from '../profile-range.ts';
import type { Engagement, ProvisionedClone } from '../store.ts';
import { provisionedClones, sinceTeardown } from '../store.ts';
import { collectClone } from './collect.ts';
import type { CloneRunner } from './runner.ts';
import { cloneStates, projectOf, requireClone } from './states.ts';

const oneAtATime = <T>({ id }: Engagement, work: () => Promise<T>): Promise<T> =>
  withLock(engagementPath(id, 'lock'), work);

async function imageDigest(path: string): Promise<string> {
  const plan = await planWithDigests(await prepare({ path }), (await connectRuntime()).imageStore);
  return String(plan.guests[0]?.image.digest);
}

/** Builds a profile's image and keeps what it was made from. Gives the image's name. */
async function buildProfile(
  runner: CloneRunner,
  engagement: Engagement,
  name: string,
): Promise<string> {
  const path = await writeProfileRange(engagement, name);
  const { build } = await runner.start({ mode: 'build', path });
  const built = build?.manifest ? await readManifest(build.manifest) : undefined;
  const digest = await imageDigest(path);
  const image = `${name}-${digest.slice('sha256:'.length).slice(0, 12)}`;
  const { base, recipes = [] } = built?.guests[GUEST] ?? {};
  const provenance = {
    version: 1,
    profile: name,
    image: digest,
    recipes,
    base: base ?? { name: profileOf(engagement.scope, name).image, digest },
    built_at: build?.verified_at ?? timestamp(),
  };
  await replaceFile(engagementPath(engagement.id, provenanceKey(image)), indentedJson(provenance));
  return image;
}

/** Builds the images of the clones that do not exist yet. It starts none of them. */
export function provision(
  runner: CloneRunner,
  engagement: Engagement,
): Promise<{ created: Record<string, string>; skipped: string[] }> {
  const { scope, journal } = engagement;
  return oneAtATime(engagement, async () => {
    const skipped = provisionedClones(scope, await journal.entries()).map(({ name }) => name);
    const images = new Map<string, string>();
    const created: Record<string, string> = {};
    for (const { name, profile } of clonesOf(scope.manifest)) {
      if (skipped.includes(name)) continue;
      created[name] = images.get(profile) ?? (await buildProfile(runner, engagement, profile));
      images.set(profile, created[name]);
    }
    await journal.append(lifecycle('provision', { created, skipped }));
    return { created, skipped };
  });
}

/**
 * The image that a clone was provisioned with, as an alias for its profile's. A catalog name
 * means another image after an upgrade, while the engine still has the earlier one.
 */
async function provisionedImage(
  { id, scope }: Engagement,
  { name, image, profile }: ProvisionedClone,
): Promise<Record<string, string>> {
  const isProvisioned = (digest: string): boolean =>
    digest.includes(`:${image.slice(profile.length + 1)}`);
  if (isProvisioned(await imageDigest(profileFolder(id, profile)))) return {};
  const digest = asText(asObject(await readJson(engagementPath(id, provenanceKey(image)))).image);
  const { recipes, image: base } = profileOf(scope, profile);
  if (
    recipes.length === 0 &&
    isProvisioned(digest) &&
    (await (await connectRuntime()).imageStore.find(digest))
  )
    return { [base]: digest };
  const message = `The image of "${name}" is no longer the one it was provisioned with.`;
  throw new StudioError('image-changed', message, `Tear "${id}" down and provision it again.`);
}

function startClone(
  runner: CloneRunner,
  engagement: Engagement,
  clone: ProvisionedClone,
): Promise<void> {
  const { id, journal } = engagement;
  const { name, image, profile } = clone;
  return oneAtATime(engagement, async () => {
    if ((await cloneStates(engagement)).some((one) => one.name === name && one.state === 'running'))
      return;
    await noteLost(runner, engagement, name);
    await requireTimeLeft(engagement, 'clone start', name);
    const { run } = await runner.start({
      mode: 'run',
      path: profileFolder(id, profile),
      images: await provisionedImage(engagement, clone),
      project: projectOf(id, name),
    });
    await journal.append(lifecycle('start', { image, record: run.evidence }, name));
  });
}

export async function startClones(
  runner: CloneRunner,
  engagement: Engagement,
  names: string[],
): Promise<void> {
  for (const name of names)
    await startClone(runner, engagement, await requireClone(engagement, name));
}

/** Its seals go into the journal, so that a vault also anchors the clone's own record. */
function stopEntry(name: string, binding: Binding | null | undefined, more: object): NewEntry {
  const held = binding ? { location: binding.location, seals: binding.seals } : null;
  return lifecycle('stop', { binding: held, ...more }, name);
}

/** Clears up after a clone that is not running, and records its end if the journal lacks that. */
async function noteLost(
  runner: CloneRunner,
  { id, journal }: Engagement,
  name: string,
): Promise<void> {
  const binding = await runner.stop(projectOf(id, name));
  const last = sinceTeardown(await journal.entries()).findLast(
    (entry) => entry.clone === name && ['start', 'stop'].includes(eventOf(entry)),
  );
  if (!last || eventOf(last) === 'stop') return;
  const own = binding?.location === last.data.record ? binding : null;
  await journal.append(stopEntry(name, own, { collected: false, why: 'it ended by itself' }));
}

async function collectBeforeStop(
  runner: CloneRunner,
  engagement: Engagement,
  clone: ProvisionedClone,
): Promise<void> {
  try {
    const [left] = leftBehind(await collectClone(runner, engagement, clone));
    if (left) throw new Error(left);
  } catch (cause) {
    throw new StudioError(
      'collect-failed',
      `"${clone.name}" was left running, because its files could not be collected: ${messageOf(cause)}`,
      `Try again, or give them up with \`range-studio clone stop ${engagement.id} ${clone.name} --no-collect\`.`,
      { cause },
    );
  }
}

/** False when it was not running. */
async function stop(
  runner: CloneRunner,
  engagement: Engagement,
  clone: ProvisionedClone,
  collect: boolean,
  why?: string,
): Promise<boolean> {
  const project = projectOf(engagement.id, clone.name);
  if (!(await runLeases()).some((lease) => lease.project === project && !lease.abandoned)) {
    await noteLost(runner, engagement, clone.name);
    return false;
  }
  if (collect) await collectBeforeStop(runner, engagement, clone);
  const binding = await runner.stop(project);
  await engagement.journal.append(stopEntry(clone.name, binding, { collected: collect, why }));
  return true;
}

/** A clone's files go with it, so they are collected first. */
export async function stopClones(
  runner: CloneRunner,
  engagement: Engagement,
  names: string[],
  { collect = true, why }: { collect?: boolean; why?: string } = {},
): Promise<void> {
  for (const name of names) {
    const clone = await requireClone(engagement, name);
    await oneAtATime(engagement, () => stop(runner, engagement, clone, collect, why));
  }
}

export interface TornDown {
  removed: string[];
  collected_first: boolean;
  /** Clones that stopped, now or earlier, with their files uncollected. Absent when none did. */
  uncollected?: string[];
}

export function teardown(
  runner: CloneRunner,
  engagement: Engagement,
  { collect = true } = {},
): Promise<TornDown> {
  const { scope, journal } = engagement;
  return oneAtATime(engagement, async () => {
    const clones = provisionedClones(scope, await journal.entries());
    const stopped = await allFinished(
      clones.map((clone) => stop(runner, engagement, clone, collect)),
    );
    return journal.exclusively(async (append) => {
      const entries = await journal.entries();
      const stops = sinceTeardown(entries).filter((entry) => eventOf(entry) === 'stop');
      const lost = stops
        .filter(({ data }) => data.collected === false)
        .map(({ clone }) => String(clone));
      const outcome = {
        removed: clones.map(({ name }) => name),
        collected_first:
          (stopped.includes(true) || stops.some(({ data }) => data.why === OUT_OF_TIME)) &&
          lost.length === 0,
        ...(lost.length > 0 && { uncollected: [...new Set(lost)].sort() }),
      };
      if (clones.length > 0) await append([...expiries(entries), lifecycle('teardown', outcome)]);
      return outcome;
    });
  });
}

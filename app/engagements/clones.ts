import { readManifest } from '../../core/build/manifest.ts';
import { requireTimeLeft } from '../../core/engagement/budget.ts';
import { clonesOf, profileOf } from '../../core/engagement/manifest.ts';
import { GUEST, profileFolder, writeProfileRange } from '../../core/engagement/profile-range.ts';
import {
  type Engagement,
  engagementPath,
  type ProvisionedClone,
  provisionedClones,
} from '../../core/engagement/store.ts';
import { StudioError } from '../../core/errors.ts';
import { replaceFile } from '../../core/files.ts';
import type { JobOutcome } from '../../core/job/job.ts';
import { prepare } from '../../core/job/prepare.ts';
import { planWithDigests } from '../../core/job/run-images.ts';
import { lifecycle, timestamp } from '../../core/journal/entry.ts';
import { indentedJson } from '../../core/journal/exact-json.ts';
import { withLock } from '../../core/lock.ts';
import { connectEngine } from '../../core/runtime/engine/connect.ts';
import { provenanceKey } from '../../core/vault/root.ts';
import { allFinished } from '../../core/waiting.ts';
import { stopRun } from '../runs/attach.ts';
import { runLeases } from '../runs/find-run.ts';
import type { OwnerRequest } from '../runs/owner.ts';
import { collectClone } from './collect.ts';
import { cloneStates, projectOf } from './running.ts';

export type StartJob = (request: OwnerRequest) => Promise<JobOutcome>;

const oneAtATime = <T>({ id }: Engagement, work: () => Promise<T>): Promise<T> =>
  withLock(engagementPath(id, 'lock'), work);

async function imageDigest(path: string): Promise<string> {
  const plan = await planWithDigests(await prepare({ path }), await connectEngine());
  return String(plan.guests[0]?.image.digest);
}

/** Builds a profile's image and keeps what it was made from. Gives the image's name. */
async function buildProfile(
  engagement: Engagement,
  name: string,
  startJob: StartJob,
): Promise<string> {
  const path = await writeProfileRange(engagement, name);
  const { build } = await startJob({ mode: 'build', path });
  const built = build?.manifest ? await readManifest(build.manifest) : undefined;
  const digest = await imageDigest(path);
  const image = `${name}-${digest.slice('sha256:'.length).slice(0, 12)}`;
  const { base, recipes = [] } = built?.guests[GUEST] ?? {};
  const provenance = {
    ...{ version: 1, profile: name, image: digest, recipes },
    base: base ?? { name: profileOf(engagement.scope, name).image, digest },
    built_at: build?.verified_at ?? timestamp(),
  };
  await replaceFile(engagementPath(engagement.id, provenanceKey(image)), indentedJson(provenance));
  return image;
}

/** Builds the images of the clones that do not exist yet. It starts none of them. */
export function provision(
  engagement: Engagement,
  startJob: StartJob,
): Promise<{ created: Record<string, string>; skipped: string[] }> {
  const { scope, journal } = engagement;
  return oneAtATime(engagement, async () => {
    const skipped = provisionedClones(scope, await journal.entries()).map(({ name }) => name);
    const images = new Map<string, string>();
    const created: Record<string, string> = {};
    for (const { name, profile } of clonesOf(scope.manifest)) {
      if (skipped.includes(name)) continue;
      created[name] = images.get(profile) ?? (await buildProfile(engagement, profile, startJob));
      images.set(profile, created[name]);
    }
    await journal.append(lifecycle('provision', { created, skipped }));
    return { created, skipped };
  });
}

export function startClone(
  engagement: Engagement,
  clone: ProvisionedClone,
  startJob: StartJob,
): Promise<void> {
  const { id, journal } = engagement;
  const { name, image, profile } = clone;
  return oneAtATime(engagement, async () => {
    if ((await cloneStates(engagement)).some((one) => one.name === name && one.state === 'running'))
      return;
    await requireTimeLeft(engagement, 'clone start', name);
    const path = profileFolder(id, profile);
    if (!(await imageDigest(path)).includes(`:${image.slice(profile.length + 1)}`)) {
      const message = `The image of "${name}" is no longer the one it was provisioned with.`;
      throw new StudioError('image-changed', message, `Tear "${id}" down and provision it again.`);
    }
    const { run } = await startJob({ mode: 'run', path, project: projectOf(id, name) });
    await journal.append(lifecycle('start', { image, record: run.evidence }, name));
  });
}

/** A clone's files go with it, so they are collected first. False when it was not running. */
export async function stopClone(
  engagement: Engagement,
  clone: ProvisionedClone,
  { collect = true } = {},
): Promise<boolean> {
  const project = projectOf(engagement.id, clone.name);
  const lease = (await runLeases()).find((one) => one.project === project);
  if (!lease) return false;
  if (collect && !lease.abandoned) await collectClone(engagement, clone);
  const { binding } = await stopRun(project);
  // Its seals go into the journal, so that a vault also anchors the clone's own record.
  const held = binding && { location: binding.location, seals: binding.seals };
  await engagement.journal.append(lifecycle('stop', { binding: held }, clone.name));
  return true;
}

export function teardown(
  engagement: Engagement,
  { collect = true } = {},
): Promise<{ removed: string[]; collected_first: boolean }> {
  const { scope, journal } = engagement;
  return oneAtATime(engagement, async () => {
    const clones = provisionedClones(scope, await journal.entries());
    const stopped = await allFinished(
      clones.map((clone) => stopClone(engagement, clone, { collect })),
    );
    const outcome = {
      removed: clones.map(({ name }) => name),
      collected_first: collect && stopped.includes(true),
    };
    if (clones.length > 0) await journal.append(lifecycle('teardown', outcome));
    return outcome;
  });
}

/** The digests by which an eval's plan names a range, and the refusal of one that has changed. */
import { StudioError } from '../base/errors.ts';
import { containersDigest } from '../build/find-build.ts';
import type { Prepared } from '../build/prepare.ts';
import { jsonDigest } from '../build/recipe-bundle.ts';
import { scoringDigests } from '../challenge/proof/checks.ts';
import type { Manifest } from '../format/build/manifest.ts';
import type { PlannedRange } from '../format/eval/plan.ts';
import { withChallengesOf } from '../storage/range/other-challenges.ts';

/** What is known of a range before it is built. */
export type DescribedRange = Omit<PlannedRange, 'build_sha256'> & Partial<PlannedRange>;

export async function describeRange(
  { loaded, plan }: Prepared,
  { challengesFile }: { challengesFile?: string },
): Promise<DescribedRange> {
  const { challenges, collectors, folder } = await withChallengesOf(challengesFile, loaded);
  const setup = {
    challenges,
    collectors,
    scoring: await scoringDigests(folder),
    containers: containersDigest(plan),
    guests: plan.guests.map(({ name, kind, image }) => [name, kind, image.name]),
  };
  const { name, spec_hash } = plan.range;
  return { name, range_sha256: spec_hash, setup_sha256: jsonDigest(setup) };
}

/** The digest is of the images that the build made or a bundle pins, which a new proof does not change. */
export function withBuild(
  range: DescribedRange,
  { plan, isBundle }: Prepared,
  manifest: Manifest | undefined,
): PlannedRange {
  const images = isBundle
    ? plan.guests.map(({ name, image }) => [name, image.digest])
    : Object.entries(manifest?.guests ?? {}).map(([name, { image }]) => [name, image]);
  const build_sha256 = images.length > 0 ? jsonDigest(Object.fromEntries(images)) : null;
  return { ...range, build_sha256 };
}

export function requirePlanned(planned: PlannedRange[], range: DescribedRange): void {
  const parts = [
    ['range_sha256', 'Its definition has'],
    ['setup_sha256', 'Its challenges, collectors, scoring files or guest settings have'],
    ['build_sha256', 'Its build has'],
  ] as const;
  let candidates = planned;
  for (const [key, subject] of parts) {
    // What either side does not state cannot differ.
    candidates = candidates.filter((one) => !one[key] || !range[key] || one[key] === range[key]);
    if (candidates.length > 0) continue;
    throw new StudioError(
      'range-changed',
      `The range "${range.name}" is not the one that this eval planned. ${subject} changed.`,
      'Put it back as it was and resume the eval, or start a new one.',
    );
  }
}

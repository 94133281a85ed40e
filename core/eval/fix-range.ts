import { StudioError } from '../base/errors.ts';
import { findBuild } from '../build/find-build.ts';
import { prepare, requireRealizable } from '../build/prepare.ts';
import { proofState } from '../build/proof-state.ts';
import { readChecks } from '../challenge/proof/checks.ts';
import type { PlannedRange } from '../format/eval/plan.ts';
import type { RunLauncher } from '../run/launch/launcher.ts';
import { describeRange, withBuild } from '../run/planned-range.ts';
import type { PlayRequest } from '../run/samples/player.ts';
import type { Watchers } from '../runtime/attached-run.ts';
import { findRuntime } from '../runtime/connect-runtime.ts';

/** The range as a plan names it. It is built and proven first, if a run of it would be. */
export async function fixRange(
  launcher: RunLauncher,
  request: PlayRequest,
  watchers: Watchers = {},
): Promise<PlannedRange> {
  const prepared = await prepare(request);
  requireRealizable(prepared);
  const described = await describeRange(prepared, request);
  const { buildIfNeeded = true } = request;
  const checks =
    buildIfNeeded && !prepared.isBundle ? await readChecks(prepared.loaded) : undefined;
  if (prepared.isBundle || !(checks || prepared.plan.requirements.build))
    return withBuild(described, prepared, undefined);
  const runtime = await findRuntime();
  const { manifest } = runtime
    ? await findBuild({ ...prepared, imageStore: runtime.imageStore })
    : {};
  if (manifest && proofState(manifest, checks) === 'settled')
    return withBuild(described, prepared, manifest);

  const { range } = await launcher.start(
    { ...request, mode: 'run', buildIfNeeded, untilBuilt: true, asAnotherCopy: true },
    watchers,
  );
  if (range) return range;
  throw new StudioError('cancelled', 'Cancelled.', 'Start it again when you are ready.');
}

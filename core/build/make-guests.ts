/** Turns base images into built ones: boots them, runs their recipes and captures them. */

import { StudioError } from '../base/errors.ts';
import { type EgressEntry, parseEgressEntry } from '../base/service.ts';
import { setting } from '../base/settings.ts';
import { runPath } from '../base/state-paths.ts';
import type { BuiltGuest } from '../format/build/manifest.ts';
import { exec } from '../runtime/channel/operations.ts';
import { unconfigureScript } from '../runtime/guest-files.ts';
import type { Image } from '../runtime/images/image.ts';
import { withDigests } from '../runtime/images/image.ts';
import type { LiveRange } from '../runtime/live-range.ts';
import { type BuildPlan, withBuildEgress } from './build-plan.ts';
import { captureNames } from './built-images.ts';
import { requireImage } from './find-build.ts';
import type { Provenance } from './manifest.ts';
import { provision } from './provision.ts';
import type { ResolvedGuests } from './resolve-guests.ts';
import type { BuildHost, BuildOptions, BuildSubject } from './types.ts';

/** A private mirror or proxy belongs to the machine, not to the range. */
function namedForBuilds(): EgressEntry[] {
  return (
    setting('BUILD_ALLOW')
      ?.split(/[\s,]+/)
      .filter(Boolean) ?? []
  ).map((text) => {
    const entry = parseEgressEntry(text);
    if (entry) return entry;
    throw new StudioError(
      'invalid-setting',
      `RANGE_STUDIO_BUILD_ALLOW has "${text}", which is not an address or a subnet.`,
      'List them with commas, as in 192.168.1.5:tcp/3142,10.20.0.0/16.',
    );
  });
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
    namedForBuilds(),
  );
}

/** Boots the whole range, and runs the recipes of its stale guests. */
export async function bootAndProvision(
  host: BuildHost,
  subject: BuildSubject,
  { bases, reused, stale }: ResolvedGuests & { bases: Map<string, Image> },
  options: BuildOptions,
): Promise<LiveRange> {
  const { loaded, inputs } = subject;
  const images = new Map(bases);
  for (const [name, { image }] of reused)
    images.set(name, await requireImage(host.imageStore, name, image));
  const { plan: buildPlan, opened, connected } = planFor(subject, [...stale.keys()], options);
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
  return range;
}

export function captureGuest(
  host: BuildHost,
  { containers }: BuildSubject,
  range: LiveRange,
  name: string,
  provenance: Provenance,
): Promise<[string, BuiltGuest]> {
  return host.stage('capture', { guest: name }, async (fields) => {
    const guest = range.guest(name);
    const unconfigure = unconfigureScript(guest.plan, containers.get(name)?.settings);
    await exec(guest.channel, guest.channel.script(unconfigure));
    await guest.shutDown();
    host.signal.throwIfAborted();
    const { tag, labels } = captureNames(range.plan.range.name, name, provenance);
    const image = await guest.capture(tag, labels);
    fields.digest = image;
    return [name, { ...provenance, image }];
  });
}

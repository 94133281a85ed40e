import type { BuiltGuest } from '../format/build/manifest.ts';
import type { Image } from '../runtime/images/image.ts';
import { buildKey, findReusable } from './find-build.ts';
import { type Provenance, readManifests } from './manifest.ts';
import type { BuildHost, BuildSubject } from './types.ts';

export interface ResolvedGuests {
  reused: Map<string, BuiltGuest>;
  stale: Map<string, Provenance>;
}

/** Sorts the guests with content into those captured before and those to make now. */
export async function resolveGuests(
  host: BuildHost,
  { plan, inputs }: BuildSubject,
  bases: Map<string, Image>,
): Promise<ResolvedGuests> {
  const manifests = await readManifests(plan.range.name);
  const reused = new Map<string, BuiltGuest>();
  const stale = new Map<string, Provenance>();
  for (const { name, image } of plan.guests) {
    const [guest, base] = [inputs.get(name), bases.get(name)];
    if (!guest || !base) continue;
    const key = buildKey(guest, base.id);
    const earlier = await findReusable(host.imageStore, manifests, name, key);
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

import type { BuiltGuest, Manifest } from '../format/build/manifest.ts';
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
  async function holdsAll(manifest: Manifest, names: string[]): Promise<boolean> {
    for (const name of names) {
      const [guest, base] = [inputs.get(name), bases.get(name)];
      const key = guest && base ? buildKey(guest, base.id) : '';
      if (!(await findReusable(host.imageStore, [manifest], name, key))) return false;
    }
    return true;
  }
  for (const { name, image } of plan.guests) {
    const [guest, base] = [inputs.get(name), bases.get(name)];
    if (!guest || !base) continue;
    const key = buildKey(guest, base.id);
    // Guests that were built together are reused together, from one build, or not at all.
    const whole: Manifest[] = [];
    for (const manifest of manifests)
      if (await holdsAll(manifest, guest.tiedTo)) whole.push(manifest);
    const earlier = await findReusable(host.imageStore, whole, name, key);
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

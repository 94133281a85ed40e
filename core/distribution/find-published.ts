import { StudioError } from '../base/errors.ts';
import {
  BUILD_TAG,
  type BuildIdentity,
  type ListedBuild,
  readBuild,
  tagOf,
} from './published-build.ts';
import type { Store } from './store.ts';

const REFERENCE = /^([^@/\\]+)@(sha256:[0-9a-f]{64})$/;
const MOST_COMPARED = 50;

export function isReference(text: string): boolean {
  return /^[^@/\\]*@sha256:/.test(text);
}

function placesOf(stores: Store[]): string {
  return stores.map(({ location }) => location).join(', ');
}

/** A store that fails ends the search: a later one must not stand in for it unnoticed. */
async function firstListed(stores: Store[], reference: string): Promise<ListedBuild | undefined> {
  for (const store of stores) {
    const build = await readBuild(store, reference);
    if (build) return build;
  }
  return undefined;
}

/** The builds that the stores list, of one range or of all. Of two with one tag, the first counts. */
export async function listPublished(
  stores: Store[],
  range?: string,
  limit = Infinity,
): Promise<ListedBuild[]> {
  const builds = new Map<string, ListedBuild>();
  for (const store of stores) {
    for (const tag of await store.listTags()) {
      const name = BUILD_TAG.exec(tag)?.[1];
      if (!name || builds.has(tag) || builds.size >= limit) continue;
      if (range !== undefined && name !== range.slice(0, 64)) continue;
      const build = await readBuild(store, tag);
      if (build && (range ?? build.range) === build.range) builds.set(tag, build);
    }
  }
  return [...builds.values()];
}

export function notPublished(what: string, stores: Store[]): StudioError {
  return new StudioError(
    'build-not-published',
    `There is no ${what} in ${placesOf(stores)}.`,
    'Check the name and the location; `range-studio push` prints both.',
  );
}

export async function findByReference(stores: Store[], reference: string): Promise<ListedBuild> {
  const [, name, digest] = REFERENCE.exec(reference) ?? [];
  if (!digest) {
    throw new StudioError(
      'reference-invalid',
      `"${reference.slice(0, 200)}" is not a build's reference.`,
      'Write NAME@sha256: and 64 hex digits, as `range-studio push` prints it.',
    );
  }
  const build = await firstListed(stores, digest);
  if (!build) throw notPublished(reference, stores);
  if (build.range === name) return build;
  throw new StudioError(
    'reference-invalid',
    `${digest} is a build of "${build.range}", and not of "${name}".`,
    'Check the reference with its publisher.',
  );
}

/** Says that no build matches, and which comes nearest: the same definition, else the latest. */
export async function noBuildForSpec(
  stores: Store[],
  { range, spec_hash }: Pick<BuildIdentity, 'range' | 'spec_hash'>,
): Promise<StudioError> {
  const rank = (build: ListedBuild): string =>
    `${Number(build.spec_hash === spec_hash)} ${build.verified_at}`;
  const others = await listPublished(stores, range, MOST_COMPARED);
  const [nearest] = others.sort((a, b) => rank(b).localeCompare(rank(a)));
  const missing = `No build of "${range}" as it is defined here (${spec_hash.slice(0, 12)}) is in ${placesOf(stores)}.`;
  if (!nearest) {
    const hint = 'Check the location, or run `range-studio build`.';
    return new StudioError('no-build-for-spec', missing, hint);
  }
  const { reference, architecture, verified_at } = nearest;
  return new StudioError(
    'no-build-for-spec',
    `${missing} The nearest is ${reference}, of the definition ${nearest.spec_hash.slice(0, 12)}, for ${architecture}, verified ${verified_at}.`,
    'Use the range.yaml that it was built from, on an engine of that architecture, or run `range-studio build`.',
    { details: { nearest: reference } },
  );
}

export async function findForSpec(
  stores: Store[],
  wanted: Omit<BuildIdentity, 'verified_at'>,
): Promise<ListedBuild> {
  const build = await firstListed(stores, tagOf(wanted));
  if (build?.range === wanted.range && build.spec_hash === wanted.spec_hash) return build;
  throw await noBuildForSpec(stores, wanted);
}

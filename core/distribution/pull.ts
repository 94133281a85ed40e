import { StudioError } from '../base/errors.ts';
import { requireBuild } from '../build/find-build.ts';
import { manifestPath, publishManifest } from '../build/manifest.ts';
import { PIN_FILE, readPin, writePin } from '../build/pin.ts';
import { type Prepared, type PrepareOptions, prepare } from '../build/prepare.ts';
import { collectPulled } from '../build/pulled-images.ts';
import { withRangeLock } from '../build/range-lock.ts';
import { connectRuntime } from '../runtime/connect-runtime.ts';
import type { DockerImageStore } from '../runtime/docker/images/docker-image-store.ts';
import { installRecipes, pulledRecipes, withRecipes } from './build-recipes.ts';
import { findByReference, findForSpec, isReference } from './find-published.ts';
import { importImages } from './import-images.ts';
import { searchList } from './location.ts';
import { type ListedBuild, readParts } from './published-build.ts';
import { fetchManifest, withImageIds } from './pulled-manifest.ts';
import type { Store } from './store.ts';
import { Transfer, type TransferOptions, type TransferTotals } from './transfer.ts';

/** `images` and `runtime` are those that the range will be run with, and only affect the warnings. */
export interface PullOptions extends TransferOptions, Pick<PrepareOptions, 'images' | 'runtime'> {
  /** A range's folder or definition, or `name@sha256:…`. */
  source: string;
  /** By default, each of RANGE_STUDIO_REGISTRY in turn. */
  from?: string;
  /** Record the build beside the definition, so that later pulls fetch exactly it. */
  pin?: boolean;
  /** Also copy its recipes there, for building it again. */
  recipeCache?: string;
}

export interface Pulled extends TransferTotals {
  reference: string;
  location: string;
  manifest: string;
  /** The folder that holds its recipes. */
  recipes: string;
  pinned: boolean;
  warnings: string[];
}

async function pinnedBuild(stores: Store[], { plan }: Prepared, pin: string): Promise<ListedBuild> {
  const build = await findByReference(stores, pin);
  if (build.spec_hash === plan.range.spec_hash) return build;
  throw new StudioError(
    'no-build-for-spec',
    `${PIN_FILE} names ${pin}, which is a build of another version of this definition.`,
    'Pass --pin to fetch and pin the build of this version.',
    { details: { nearest: pin } },
  );
}

function requireRunsOn(
  imageStore: DockerImageStore,
  { reference, architecture }: ListedBuild,
): void {
  if (architecture === imageStore.architecture) return;
  throw new StudioError(
    'architecture-differs',
    `${reference} was built for ${architecture}, and the engine is ${imageStore.architecture}.`,
    'Choose an engine of that architecture with `range-studio remote`, or run `range-studio build`.',
  );
}

async function install(
  imageStore: DockerImageStore,
  build: ListedBuild,
  transfer: Transfer,
): Promise<void> {
  const { store, reference, range } = build;
  transfer.step(`Pulling ${reference} from ${store.location}`);
  const parts = await transfer.retrying(() => readParts(build));
  const manifest = await fetchManifest(build, parts, transfer);
  const ids = await withRecipes(
    manifest,
    parts.artifact.layers,
    (layer) => transfer.download(store, layer),
    () => importImages(imageStore, build, parts.images, transfer),
  );
  // Last, so that an interrupted pull leaves the earlier build, or none, and never half of one.
  await publishManifest({
    ...withImageIds(manifest, ids),
    pulled: { reference, from: store.location },
  });
  await collectPulled(imageStore, range);
}

/** Why the range would still be refused here, as when its recipes have been edited. */
function refusalOf(prepared: Prepared, imageStore: DockerImageStore): Promise<string[]> {
  return requireBuild({ ...prepared, imageStore }).then(
    () => [],
    (error: unknown) => (error instanceof StudioError ? [error.message] : Promise.reject(error)),
  );
}

/** Fetches a published build, checks all of it, and makes it the range's current one. */
export async function pullBuild(options: PullOptions): Promise<Pulled> {
  const { source, recipeCache, signal } = options;
  const stores = searchList(options.from, signal);
  const prepared = isReference(source) ? undefined : await prepare({ ...options, path: source });
  if (options.pin && !prepared) {
    const message = 'A pin is kept beside a definition, and a reference names none.';
    const hint = `Give the range's folder, or write the reference in its ${PIN_FILE}.`;
    throw new StudioError('pin-invalid', message, hint);
  }
  const pin = prepared && !options.pin ? await readPin(prepared.loaded.folder) : undefined;
  const { imageStore } = await connectRuntime();
  const find = (): Promise<ListedBuild> => {
    if (!prepared) return findByReference(stores, source);
    if (pin) return pinnedBuild(stores, prepared, pin);
    const { name: range, spec_hash } = prepared.plan.range;
    return findForSpec(stores, { range, spec_hash, architecture: imageStore.architecture });
  };

  return Transfer.run(options, async (transfer) => {
    const build = await transfer.retrying(find);
    const { range, reference, store } = build;
    requireRunsOn(imageStore, build);
    await withRangeLock(range, () => install(imageStore, build, transfer));
    if (prepared && options.pin) await writePin(prepared.loaded.folder, reference);
    const differing = recipeCache ? await installRecipes(range, recipeCache) : [];
    const warnings = [
      ...differing.map((name) => `${recipeCache} has another recipe "${name}", which was kept.`),
      ...(prepared ? await refusalOf(prepared, imageStore) : []),
    ];
    return {
      reference,
      location: store.location,
      manifest: manifestPath(range),
      recipes: pulledRecipes(range),
      pinned: Boolean(pin || options.pin),
      warnings,
      ...transfer.totals,
    };
  });
}

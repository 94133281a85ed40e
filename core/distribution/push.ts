import { StudioError } from '../base/errors.ts';
import { requireBuild } from '../build/find-build.ts';
import { type Prepared, type PrepareOptions, prepare } from '../build/prepare.ts';
import { allImagesOf } from '../build/pulled-images.ts';
import type { Manifest } from '../format/build/manifest.ts';
import { connectRuntime } from '../runtime/connect-runtime.ts';
import type { DockerImageStore } from '../runtime/docker/images/docker-image-store.ts';
import { stageRecipes } from './build-recipes.ts';
import { exportImages } from './export-images.ts';
import { openStore } from './location.ts';
import { jsonDocument, MEDIA } from './oci.ts';
import { blobsOf, indexOf, listBuild, partOf, requireVacant } from './published-build.ts';
import { Transfer, type TransferOptions, type TransferTotals } from './transfer.ts';

export interface PushOptions extends PrepareOptions, TransferOptions {
  /** A registry's `host/path`, or a folder. */
  to: string;
  /** List this build in place of another of the same definition. */
  respec?: boolean;
}

export interface Pushed extends TransferTotals {
  /** `name@sha256:…`, which names exactly this build wherever it is copied. */
  reference: string;
  location: string;
}

async function buildToPush(
  prepared: Prepared,
  imageStore: DockerImageStore | undefined,
): Promise<Manifest> {
  const manifest = await requireBuild({ ...prepared, imageStore });
  if (manifest) return manifest;
  throw new StudioError(
    'range-not-built',
    `The range "${prepared.plan.range.name}" has no build. It declares no guest content, so it runs without one.`,
    `Share its folder. To share its images too, run \`range-studio build ${prepared.loaded.folder}\` first.`,
  );
}

/** Publishes a range's build: its manifest, its images with their bases, and its recipes. */
export async function pushBuild(options: PushOptions): Promise<Pushed> {
  const store = openStore(options.to, options.signal);
  const prepared = await prepare(options);
  // Refuses an unbuilt range before an engine is started for it.
  await buildToPush(prepared, undefined);
  const { imageStore } = await connectRuntime();
  const { pulled: _, ...manifest } = await buildToPush(prepared, imageStore);

  return Transfer.run(options, async (transfer) => {
    await transfer.retrying(() => store.prepare());
    const recipes = await stageRecipes(manifest, prepared.loaded.folder, transfer);
    const exported = await exportImages(imageStore, allImagesOf(manifest).sort(), store, transfer);
    const { range, spec_hash, verified_at } = manifest;
    const identity = { range, spec_hash, architecture: imageStore.architecture, verified_at };
    const config = jsonDocument(MEDIA.build, identity);
    const whole = jsonDocument(MEDIA.buildManifest, manifest);
    const parts = {
      artifact: partOf(config, [whole, ...recipes]),
      images: new Map([...exported].map(([id, image]) => [id, partOf(image.config, image.layers)])),
    };
    const index = indexOf(identity, parts);
    if (!options.respec) await transfer.retrying(() => requireVacant(store, identity, index));

    const inMemory = [config, whole, ...[...exported.values()].map((image) => image.config)];
    for (const blob of blobsOf(parts))
      await transfer.upload(store, inMemory.find(({ digest }) => digest === blob.digest) ?? blob);
    await transfer.retrying(() => listBuild(store, identity, parts, index));
    return { reference: `${range}@${index.digest}`, location: store.location, ...transfer.totals };
  });
}

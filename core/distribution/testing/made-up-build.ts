import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { type Header, pack } from 'tar-stream';
import { sha256 } from '../../base/sha256.ts';
import { jsonDigest } from '../../build/recipe-bundle.ts';
import { openStore } from '../location.ts';
import { digestOf, documentOf, jsonDocument, MEDIA } from '../oci.ts';
import { ANNOTATION, indexOf, listBuild, partOf } from '../published-build.ts';

export type Member = [header: Partial<Header> & { name: string }, content?: string | Buffer];

export function tarOf(members: Member[]): Promise<Buffer> {
  const tar = pack();
  for (const [header, content = ''] of members)
    tar.entry({ mtime: new Date(0), ...header }, content);
  tar.finalize();
  return buffer(Readable.from(tar));
}

const RECIPE = {
  'recipe.yaml': 'name: seed\nversion: "1"\nentrypoint: run.sh\n',
  'run.sh': '#!/bin/sh\n',
};
const RECIPE_MEMBERS = Object.entries(RECIPE).map(
  ([name, text]): Member => [{ name, mode: name === 'run.sh' ? 0o755 : 0o644 }, text],
);

interface Changes {
  range?: string;
  spec_hash?: string;
  architecture?: string;
  content?: Buffer;
  packLayer?(tar: Buffer): Buffer;
  imageChanges?: object;
  manifestChanges?: object;
  recipeExtras?: Member[];
}

/** Publishes a build of one small image, with any part of it changed. It needs no engine. */
export async function publishMadeUp(
  location: string,
  {
    range = 'made-up',
    spec_hash = sha256(range),
    architecture = process.arch === 'arm64' ? 'arm64' : 'amd64',
    content = Buffer.from(range),
    packLayer = gzipSync,
    imageChanges = {},
    manifestChanges = {},
    recipeExtras = [],
  }: Changes = {},
) {
  const tar = await tarOf([[{ name: 'content' }, content]]);
  const layer = documentOf(MEDIA.gzipLayer, packLayer(tar));
  const rootfs = { type: 'layers', diff_ids: [digestOf(tar)] };
  const config = jsonDocument(MEDIA.imageConfig, {
    architecture,
    os: 'linux',
    config: {},
    rootfs,
    ...imageChanges,
  });
  // As an engine with another image store would have called it.
  const id = `sha256:${sha256(config.digest)}`;
  const files = Object.entries(RECIPE).map(([name, text]) => [
    name,
    { exec: name === 'run.sh', sha256: sha256(text) },
  ]);
  const digest = jsonDigest({ files: Object.fromEntries(files), format: 'recipe-digest-1' });
  const identity = { range, spec_hash, architecture, verified_at: '2026-01-01T00:00:00.000Z' };
  const box = { key: 'k', inputs: 'i', base: { name: 'base', digest: id }, image: id };
  const manifest = jsonDocument(MEDIA.buildManifest, {
    format_version: 1,
    ...identity,
    base_images: { box: id },
    verification: [],
    guests: { box: { ...box, recipes: [{ name: 'seed', version: '1', digest }] } },
    ...manifestChanges,
  });
  const recipe = {
    ...documentOf(MEDIA.recipe, gzipSync(await tarOf([...RECIPE_MEMBERS, ...recipeExtras]))),
    annotations: { [ANNOTATION.recipe]: 'seed' },
  };
  const summary = jsonDocument(MEDIA.build, identity);
  const parts = {
    artifact: partOf(summary, [manifest, recipe]),
    images: new Map([[id, partOf(config, [layer])]]),
  };
  const index = indexOf(identity, parts);
  const store = openStore(location);
  await store.prepare();
  for (const blob of [summary, manifest, recipe, config, layer])
    await store.writeBlob(blob, () => Readable.from([blob.bytes]));
  await listBuild(store, identity, parts, index);
  return { reference: `${range}@${index.digest}`, index, layer, config };
}

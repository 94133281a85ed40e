import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { digestOf, hexOf, MEDIA } from './oci.ts';
import { readSavedImages } from './saved-images.ts';
import { tarOf } from './testing/made-up-build.ts';

const layer = await tarOf([[{ name: 'file' }, 'content']]);
const config = Buffer.from(
  JSON.stringify({ rootfs: { diff_ids: [digestOf(layer), digestOf(layer)] } }),
);
const blobName = (bytes) => `blobs/sha256/${hexOf(digestOf(bytes))}`;
const listing = (Config, Layers) => [
  { name: 'manifest.json' },
  JSON.stringify([{ Config, RepoTags: null, Layers }]),
];
const asLayout = (stored) => [
  [{ name: 'blobs/', type: 'directory' }],
  [{ name: blobName(config) }, config],
  [{ name: blobName(stored) }, stored],
  [{ name: 'index.json' }, '{}'],
  listing(blobName(config), [blobName(stored), blobName(stored)]),
  [{ name: 'oci-layout' }, '{}'],
];
const legacy = [
  [{ name: 'a/layer.tar', type: 'symlink', linkname: '../b/layer.tar' }],
  [{ name: 'b/layer.tar' }, layer],
  [{ name: 'c.json' }, config],
  listing('c.json', ['a/layer.tar', 'b/layer.tar']),
];

async function read(members) {
  const folder = mkdtempSync(join(tmpdir(), 'range-studio-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return readSavedImages(Readable.from([await tarOf(members)]), folder);
}

test.each([
  ['Docker 24 and earlier', legacy, layer, MEDIA.layer],
  ['Docker 25 and later', asLayout(layer), layer, MEDIA.layer],
  ['the containerd store', asLayout(gzipSync(layer)), gzipSync(layer), MEDIA.gzipLayer],
])('an archive in the form of %s is read', async (_, members, stored, mediaType) => {
  const [image] = await read(members);
  const expected = {
    diffId: digestOf(layer),
    digest: digestOf(stored),
    size: stored.length,
    mediaType,
  };
  expect(image).toMatchObject({ config: { bytes: config }, layers: [expected, expected] });
  expect(readFileSync(image.layers[0].path)).toEqual(stored);
});

test('an archive that lacks a layer is refused', async () => {
  await expect(read(asLayout(layer).toSpliced(2, 1))).rejects.toMatchObject({
    code: 'image-export-failed',
  });
});

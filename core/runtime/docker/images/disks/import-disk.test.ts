import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { DockerImageStore } from '../docker-image-store.ts';
import { importDisk } from './import-disk.ts';
import { listDisks } from './inventory.ts';
import { VM_LABEL } from './vm-image.ts';

const { source: _, ...label } = JSON.parse(
  readFileSync(join(import.meta.dirname, 'fixtures', 'label-v1.json'), 'utf8'),
);
const diskLabels = { [VM_LABEL]: JSON.stringify({ ...label, disks: label.disks.slice(0, 1) }) };

/** An engine that only lists these images. Not being x86-64, it stops an import that gets further. */
function engineWith(images) {
  const getImage = (name) => ({
    history: async () => [],
    inspect: async () => {
      const image = images.find(({ RepoTags }) => RepoTags.includes(name));
      if (!image) throw Object.assign(new Error('no such image'), { statusCode: 404 });
      return { Id: image.Id, Config: { Labels: image.Labels } };
    },
  });
  return { docker: { getImage, listImages: async () => images }, info: { Architecture: 'other' } };
}

test.each([
  ['a container image', 'ubuntu', 'image-name-taken'],
  ['an earlier disk', 'appliance', 'vm-architecture-not-supported'],
  ['nothing', 'fresh', 'vm-architecture-not-supported'],
])('an import under the name of %s, %s, ends as %s', async (_, name, code) => {
  const folder = mkdtempSync(join(tmpdir(), 'range-studio-import-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const header = Buffer.alloc(512);
  header.write('QFI\xfb\0\0\0\x03', 'latin1');
  header.writeBigUInt64BE(2n ** 30n, 24);
  writeFileSync(join(folder, 'disk'), header);
  const engine = engineWith([
    { Id: 'a', RepoTags: ['ubuntu:latest'], Labels: {} },
    { Id: 'b', RepoTags: ['appliance:latest'], Labels: diskLabels },
  ]);
  const imported = importDisk(engine, undefined, join(folder, 'disk'), name);
  await expect(imported).rejects.toMatchObject({ code });
});

test("a disk that came with a pulled build is not listed as the user's import", async () => {
  const engine = engineWith([
    { Id: 'a', RepoTags: ['range-studio/pulled:lab-1-a'], Labels: diskLabels },
    { Id: 'b', RepoTags: ['range-studio/pulled:lab-1-b', 'zebra:latest'], Labels: diskLabels },
    { Id: 'c', RepoTags: [], Labels: diskLabels },
  ]);
  const disks = await listDisks(new DockerImageStore(engine));
  expect(disks.map(({ tag, reclaimable }) => [tag, reclaimable])).toEqual([
    ['c', true],
    ['zebra:latest', false],
  ]);
});

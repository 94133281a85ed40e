import { join } from 'node:path';
import { expect, test } from 'vitest';
import { browse } from '../../app/shell/browse.ts';
import { scratchWith } from '../base/testing/scratch.ts';
import { identify } from './identify.ts';

const files = Object.fromEntries(
  [
    'lab/range.yaml',
    'lab/challenges.yaml',
    'shop/docker-compose.yml',
    'spine.clab.yml',
    'unpacked/run/manifests/host/seal.json',
    'unpacked/run/chunks/host/pcap/dmz/000000.bin',
    'photos/cat.png',
    'notes.txt',
  ].map((name) => [name, '']),
);

test.each([
  ['lab', 'range', 'lab'],
  ['lab/range.yaml', 'range', 'lab'],
  ['lab/challenges.yaml', 'range', 'lab'],
  ['shop', 'range', 'shop/docker-compose.yml'],
  ['spine.clab.yml', 'range', 'spine.clab.yml'],
  ['unpacked/run', 'record', 'unpacked/run'],
  ['unpacked', 'record', 'unpacked/run'],
  ['unpacked/run/chunks/host/pcap/dmz/000000.bin', 'record', 'unpacked/run'],
])('%s is the %s %s', async (given, kind, path) => {
  const folder = await scratchWith(files);
  expect(await identify(join(folder, given))).toEqual({ kind, path: join(folder, path) });
});

test.each([
  ['photos', 'not-range-or-record'],
  ['notes.txt', 'not-range-or-record'],
  ['gone', 'path-not-found'],
])('%s is refused with %s', async (given, code) => {
  await expect(identify(join(await scratchWith(files), given))).rejects.toMatchObject({ code });
});

test('browsing lists folders, then the files that can be opened', async () => {
  const { entries } = await browse(await scratchWith(files));
  expect(entries.map(({ name, kind }) => `${name} ${kind}`)).toEqual([
    'lab range',
    'photos folder',
    'shop folder',
    'unpacked folder',
    'spine.clab.yml file',
  ]);
});

test('browsing beside a file names it, and offers logs, captures and scripts', async () => {
  const offered = ['a.eval', 'b.pcap', 'c.cast', 'd.sh'];
  const folder = await scratchWith(
    Object.fromEntries([...offered, 'e.txt'].map((name) => [name, ''])),
  );
  const { file, entries } = await browse(join(folder, 'e.txt'));
  expect([file, entries.map(({ name }) => name)]).toEqual([join(folder, 'e.txt'), offered]);
  expect((await browse(folder)).file).toBeUndefined();
});

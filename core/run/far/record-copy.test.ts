import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, test, vi } from 'vitest';
import { runPath } from '../../base/state-paths.ts';
import { scratchWith } from '../../base/testing/scratch.ts';
import { folderSink } from '../../storage/folder/folder-sink.ts';
import { memoryStore, writeSample } from '../../storage/record/testing/memory-record.ts';
import { FetchLog } from './fetch-log.ts';
import { readFarRun } from './hand-over.ts';
import { jsonLine } from './protocol.ts';
import { RecordCopy } from './record-copy.ts';

const CHUNK = 'chunks/host/console/web/000000.bin';

function sent(files: Iterable<[string, Buffer]>): Buffer {
  const items = [...files].flatMap(([key, bytes], index) => [
    jsonLine({ at: index + 1, key, size: bytes.length }),
    bytes,
  ]);
  return Buffer.concat([...items, jsonLine({ end: true })].map((item) => Buffer.from(item)));
}

async function prepare() {
  const home = await scratchWith();
  mkdirSync(runPath('run'), { recursive: true });
  const original = memoryStore();
  const seals = { host: await writeSample(original) };
  const location = join(home, 'records', 'run');
  const { signal } = new AbortController();
  const open = async (isResumed = false) => {
    const log = await FetchLog.open('run');
    const setup = { id: 'run', sink: folderSink(location), log, signal, onBlocked() {} };
    const copy = new RecordCopy(setup, { isResumed });
    return { copy, log, take: (bytes: Buffer) => copy.takeFrom(Readable.from([bytes])) };
  };
  return { home, files: original.files, seals, location, open };
}

test('a copy that broke off inside a file is finished by another process, and matches its seal', async () => {
  const { files, seals, location, open } = await prepare();
  const [first, second] = [...files];
  const torn = sent([first, second]).subarray(0, -jsonLine({ end: true }).length - 1);
  expect(await (await open()).take(torn)).toBeUndefined();
  // As if it had died between storing that file and noting it.
  await folderSink(location).put(...second);

  const { copy, log, take } = await open(true);
  expect([log.offsets.record, [...log.files.keys()]]).toEqual([1, [first[0]]]);
  expect(await take(sent([...files].slice(1)))).toBe(true);
  expect(await copy.check(seals)).toMatchObject({ location, seals });
});

test.each([
  ['a chunk that was altered', (files) => files.set(CHUNK, Buffer.from('BOOTING')), CHUNK],
  ['a chunk that never came', (files) => files.delete(CHUNK), CHUNK],
  [
    'a part that never came',
    (files) => files.delete('manifests/host/part-000001.json'),
    'part-000001',
  ],
  ['no seal', (files) => files.delete('manifests/host/seal.json'), 'seal.json'],
  ['another seal', (_, seals) => Object.assign(seals, { host: '0'.repeat(64) }), 'seal.json'],
])('a copy with %s does not pass', async (_, spoil, named) => {
  const { files, seals, open } = await prepare();
  spoil(files, seals);
  const { copy, take } = await open();
  await take(sent(files));
  await expect(copy.check(seals)).rejects.toMatchObject({
    code: 'record-copy-differs',
    message: expect.stringContaining(named),
  });
});

test('a chunk that was removed from the copy is missed', async () => {
  const { files, seals, location, open } = await prepare();
  const { copy, take } = await open();
  await take(sent(files));
  rmSync(join(location, CHUNK));
  await expect(copy.check(seals)).rejects.toMatchObject({ code: 'record-copy-differs' });
});

test.each([
  '../outside',
  '/tmp/outside',
  'chunks/host/../../../outside/000000.bin',
  'chunks/host/..\\..\\outside/000000.bin',
  'manifests/other/seal.json',
  'findings.json',
  'terminal-/../../outside.cast',
])('the far side cannot write %s', async (key) => {
  const { home, open } = await prepare();
  await expect((await open()).take(sent([[key, Buffer.from('x')]]))).rejects.toMatchObject({
    code: 'owner-misbehaved',
  });
  expect(readdirSync(home)).toEqual(['state']);
});

test('the far side cannot send more than a run can write', async () => {
  const { location, open } = await prepare();
  vi.stubEnv('RANGE_STUDIO_EVIDENCE_MAX_MB', '1');
  const { log, take } = await open();
  log.add({ from: 'record', at: 1, size: 2050 * 2 ** 20 });
  await expect(take(sent([[CHUNK, Buffer.from('x')]]))).rejects.toMatchObject({
    code: 'owner-misbehaved',
  });
  expect(existsSync(location)).toBe(false);
});

test('what a client kept of a far run is read, and a later version is refused', async () => {
  await scratchWith();
  cpSync(new URL('fixtures/far-v1.json', import.meta.url), runPath('run', 'far.json'));
  const far = await readFarRun('run');
  expect(far).toMatchObject({ stop: 'stopped', rubrics: { report: 'It names the open port.' } });
  writeFileSync(runPath('run', 'far.json'), JSON.stringify({ ...far, version: 2 }));
  await expect(readFarRun('run')).rejects.toMatchObject({ code: 'unsupported-version' });
});

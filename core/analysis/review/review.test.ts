import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { shippedPath } from '../../base/installation.ts';
import { resultOf } from '../../base/task.ts';
import { sealsFromText } from '../../format/record/binding.ts';
import { folderSink } from '../../storage/folder/folder-sink.ts';
import { keptBinding } from '../../storage/record/binding.ts';
import { reapRecord } from '../../storage/record/reap.ts';
import { at, hostWriter } from '../../storage/record/testing/memory-record.ts';
import { openRecording } from '../replay/open-recording.ts';
import { reviewRecord, verifyLocation } from './review.ts';

const fixtures = shippedPath('core/storage/record/fixtures');
const bindingText = readFileSync(join(fixtures, 'binding-v1.json'), 'utf8');
const expectSeals = sealsFromText(bindingText);
let home: string;
let record: string;

beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), 'evidence-'));
  vi.stubEnv('RANGE_STUDIO_HOME', home);
  record = join(home, 'wrapper', 'record');
  cpSync(join(fixtures, 'record-v1'), record, { recursive: true });
});
afterEach(() => rmSync(home, { recursive: true }));

test('litter and a wrapping folder fail nothing, and a stray file is named', async () => {
  for (const name of ['.DS_Store', 'manifests/host/._seal.json', 'notes.txt'])
    writeFileSync(join(record, name), 'x');
  expect(await verifyLocation(join(home, 'wrapper'), { expectSeals })).toMatchObject({
    ok: true,
    badges: { integrity: 'intact', seal: 'complete', anchor: 'anchored', coverage: 'partial' },
    problems: [{ kind: 'unlisted-file', key: 'notes.txt' }],
  });
});

test('a wrong digest is a mismatch and not a broken record', async () => {
  const report = await verifyLocation(record, {
    expectSeals: sealsFromText(`--expect-seal host=sha256:${'A'.repeat(64)}`),
  });
  expect(report).toMatchObject({ ok: false, badges: { integrity: 'intact', anchor: 'mismatch' } });
  expect(() => sealsFromText('host: abc')).toThrow('64 hex digits');
});

test('what is no record is a coded error', async () => {
  const codeOf = (path: string) => verifyLocation(path).catch(({ code }) => code);
  const other = join(home, 'other');
  expect(await codeOf(other)).toBe('record-not-found');
  mkdirSync(other);
  expect(await codeOf(other)).toBe('empty-record');
  writeFileSync(join(other, 'a.txt'), '');
  expect(await codeOf(other)).toBe('not-a-record');
  writeFileSync(join(other, 'journal.jsonl'), '');
  expect(await codeOf(other)).toBe('unsupported-format');
  await hostWriter(folderSink(other)).seal();
  expect(await codeOf(other)).toBe('empty-record');
  symlinkSync(join(other, 'a.txt'), join(record, 'chunks/link'));
  expect(await codeOf(record)).toBe('unsafe-file');
});

test('a review anchors on the binding kept here, and plain verification does not', async () => {
  cpSync(join(fixtures, 'binding-v1.json'), join(home, 'state/bindings/lease.json'));
  expect((await keptBinding('lease'))?.seals).toEqual(expectSeals);
  expect(await resultOf(reviewRecord({ location: record }))).toMatchObject({
    anchoredBy: 'kept',
    report: { badges: { anchor: 'anchored' } },
  });
  expect((await verifyLocation(record)).badges.anchor).toBe('unanchored');
});

test('reaping seals an abandoned writer once', async () => {
  rmSync(join(record, 'manifests/host/seal.json'));
  const ids = { leaseId: 'lease', sampleId: null };
  const binding = await reapRecord(record, ids);
  expect(await reapRecord(record, ids)).toEqual(binding);
  const { badges } = await verifyLocation(record, { expectSeals: binding?.seals });
  expect(badges).toMatchObject({ integrity: 'intact', seal: 'reaped', anchor: 'anchored' });
});

test('reaping names what was stored after the last part, as far as it is whole', async () => {
  const crashed = join(home, 'crashed');
  const entries = [];
  const writer = hostWriter(folderSink(crashed), { onEntry: (entry) => entries.push(entry) });
  writer.append('s', 'named', at(1));
  await writer.checkpoint();
  for (const stream of ['s', 's', 'cut', 'cut', 'cut']) writer.append(stream, 'late', at(2));
  await writer.catchUp();
  await writer.discard();
  const isStored = async (key: string) => key !== 'chunks/host/cut/000001.bin';
  const ids = { leaseId: 'lease', sampleId: null };
  await reapRecord(crashed, ids, { entries: async () => entries, isStored });
  const { badges, writers } = await verifyLocation(crashed);
  expect(badges).toMatchObject({ integrity: 'intact', seal: 'reaped' });
  expect(writers.host?.streams).toMatchObject({ s: { chunks: 3 }, cut: { chunks: 1 } });
});

test('a change is found in a chunk that a helper thread hashes, and the work can be cancelled', async () => {
  const large = join(home, 'large');
  const writer = hostWriter(folderSink(large));
  for (let fill = 0; fill < 5; fill += 1)
    writer.append('s', Buffer.alloc(9 * 2 ** 20, fill), at(1));
  await writer.seal();
  writeFileSync(join(large, 'chunks/host/s/000004.bin'), 'x', { flag: 'r+' });
  expect((await verifyLocation(large)).problems).toMatchObject([
    { kind: 'chunk-digest', key: 'chunks/host/s/000004.bin' },
  ]);
  await expect(verifyLocation(large, { signal: AbortSignal.abort() })).rejects.toMatchObject({
    name: 'AbortError',
  });
});

test('a rebuilt record that fails the kept binding is unverified throughout', async () => {
  cpSync(join(fixtures, 'binding-v1.json'), join(home, 'state/bindings/lease.json'));
  const rebuilt = join(home, 'rebuilt');
  const writer = hostWriter(folderSink(rebuilt));
  writer.append('terminal/main', 'forged', at(1));
  await writer.seal();
  const { outlines } = await resultOf(reviewRecord({ location: rebuilt }));
  expect(outlines[0]?.lanes[0]?.marks).toMatchObject([{ state: 'unverified' }]);
  expect(await resultOf(openRecording(rebuilt))).toMatchObject({
    badges: { anchor: 'mismatch' },
    lanes: [{ state: 'unverified' }],
  });
});

test('a manifest of a megabyte that ends inside a string of quotes is broken', async () => {
  const text = `{"part":NaN,"${'\\"'.repeat(2 ** 19)}`;
  writeFileSync(join(record, 'manifests/host/part-000001.json'), text);
  expect((await verifyLocation(record)).problems).toMatchObject([{ kind: 'manifest-unparseable' }]);
});

test('Replay leaves out a chunk that is a folder, or whose name no file could have', async () => {
  const chunk = join(record, 'chunks/host/console/web/000000.bin');
  rmSync(chunk);
  mkdirSync(chunk);
  const part = join(record, 'manifests/host/part-000001.json');
  writeFileSync(part, readFileSync(part, 'utf8').replace('/web', `/${'w'.repeat(300)}`));
  expect(await resultOf(openRecording(record))).toMatchObject({
    badges: { integrity: 'broken' },
    notices: [
      expect.stringContaining('web#0 is missing'),
      expect.stringContaining('w#1 is missing'),
    ],
  });
});

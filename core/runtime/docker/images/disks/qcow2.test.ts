import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { boundedLines } from '../../../channel/untrusted.ts';
import { checkQcow2 } from './qcow2.ts';
import { VM_LABEL, vmImageOf } from './vm-image.ts';

const folder = mkdtempSync(join(tmpdir(), 'range-studio-qcow2-'));
afterAll(() => rmSync(folder, { recursive: true }));

/** The header of a 1 GiB disk, after a change. */
function disk(change: (header: Buffer) => unknown, length = 512): string {
  const header = Buffer.alloc(512);
  header.write('QFI\xfb\0\0\0\x03', 'latin1');
  header.writeBigUInt64BE(2n ** 30n, 24);
  change(header);
  writeFileSync(join(folder, 'disk.qcow2'), header.subarray(0, length));
  return join(folder, 'disk.qcow2');
}

test('a plain header gives the size of its disk', async () => {
  expect(await checkQcow2(disk(() => {}))).toBe(2 ** 30);
});

test.each([
  ['a backing file', 'image-names-other-file', () => disk((h) => h.writeBigUInt64BE(400n, 8))],
  ['an external data file', 'image-names-other-file', () => disk((h) => h.writeUInt8(4, 79))],
  ['encryption', 'image-encrypted', () => disk((h) => h.writeUInt32BE(2, 32))],
  ['the corrupt mark', 'image-corrupt', () => disk((h) => h.writeUInt8(2, 79))],
  ['half a header', 'image-corrupt', () => disk(() => {}, 50)],
  ['a huge disk', 'image-too-large', () => disk((h) => h.writeBigUInt64BE(2n ** 62n, 24))],
  ['another format', 'image-not-qcow2', () => disk((h) => h.write('KDMV'))],
  ['version 1', 'image-not-qcow2', () => disk((h) => h.writeUInt32BE(1, 4))],
  ['an empty file', 'image-not-qcow2', () => disk(() => {}, 0)],
  ['a folder', 'file-not-found', () => folder],
  ['no file', 'file-not-found', () => join(folder, 'absent')],
])('%s is refused as %s', async (_, code, make) => {
  await expect(checkQcow2(make())).rejects.toMatchObject({ code });
});

test('a version 1 label still reads, and a later one is refused', () => {
  const label = readFileSync(join(import.meta.dirname, 'fixtures', 'label-v1.json'), 'utf8');
  const read = (text: string) => vmImageOf({ Labels: { [VM_LABEL]: text } });
  expect(read(label)).toMatchObject({ source: { name: 'debian', argv: ['/sbin/init'] } });
  expect(() => read(JSON.stringify({ ...JSON.parse(label), version: 2 }))).toThrow(
    'unknown version',
  );
  expect(vmImageOf({ Labels: {} })).toBeUndefined();
});

test('a line without end is not kept, and does not spoil the next', () => {
  const lines: string[] = [];
  const read = boundedLines((line) => lines.push(line));
  for (const text of ['on', 'e\n', ...Array(100).fill('x'.repeat(5000)), '\ntwo\n'])
    read(Buffer.from(text));
  expect(lines).toEqual(['one', '', 'two']);
});

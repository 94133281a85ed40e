import { existsSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { folderSource } from '../evidence/folder-source.ts';
import { at, hostWriter, memoryStore } from '../evidence/testing/memory-record.ts';
import { shippedPath } from '../installation.ts';
import { dissect } from './dissect.ts';
import { readRecording } from './read-recording.ts';

const clean = shippedPath('../shared/corpus/evidence/record-clean');
const frame = (hex: string) =>
  Buffer.from(`020000000002020000000001${hex}`.replaceAll(' ', ''), 'hex');
const syn = frame(
  '0800 450000280000400040060000 0a000001 0a000002 9c401538 0000000000000000 5002ffff00000000',
);

test.skipIf(!existsSync(clean))('the packets of a snapshot are counted once', async () => {
  const { packets, notices } = await readRecording(folderSource(clean));
  expect(packets).toHaveLength(14);
  expect(notices).toEqual([]);
});

test('a character split across chunks is whole, and output past a break is unverified', async () => {
  const store = memoryStore();
  const writer = hostWriter(store);
  for (const bytes of [[0xe2, 0x80], [0x94], [0x61], [0x62]])
    writer.append('terminal/main', Buffer.from(bytes), at(1));
  await writer.seal();
  store.files.set('chunks/host/terminal/main/000002.bin', Buffer.from('x'));
  expect((await readRecording(store)).terminals[0]?.events).toMatchObject([
    { text: '', verified: true },
    { text: '—', verified: true },
    { text: 'x', verified: false },
    { text: 'b', verified: false },
  ]);
});

test('frames are summarised', () => {
  expect(dissect(1, syn)).toEqual({
    src: '10.0.0.1',
    dst: '10.0.0.2',
    protocol: 'TCP',
    summary: '40000 → 5432 [SYN] len 0',
  });
  const solicitation = frame(
    `86dd 6000000000083aff fe80${'0'.repeat(27)}1 ff02${'0'.repeat(27)}2 85000000`,
  );
  expect(dissect(1, solicitation)).toMatchObject({
    src: 'fe80::1',
    summary: 'Router solicitation',
  });
  expect(dissect(1, frame('88b5')).protocol).toBe('Canary');
  expect(dissect(1, syn.subarray(0, 36))).toMatchObject({ protocol: 'TCP', summary: 'Cut short' });
});

test('any bytes give a row', async () => {
  const summarised = (type: string, bytes: Uint8Array) =>
    dissect(1, Buffer.concat([frame(type), bytes])).summary !== '';
  await fc.assert(
    fc.property(
      fc.constantFrom('0800', '86dd', '0806'),
      fc.uint8Array({ maxLength: 90, size: 'max' }),
      summarised,
    ),
    { seed: 7, numRuns: 2000 },
  );
});

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonLine } from '../../../format/record/canonical-json.ts';
import { CANARY_PREFIX } from '../../../format/streams/coverage.ts';
import { folderSource } from '../../../storage/folder/folder-source.ts';
import { instant } from '../../../storage/record/clock.ts';
import { hostWriter, memoryStore } from '../../../storage/record/testing/memory-record.ts';
import { checkRecord } from '../../testing/check.ts';
import { missingFrames } from './frame-counts.ts';

const PERIOD = 3;
const SECONDS = [...Array(21).keys()];
const window = { period_s: PERIOD, from: 'release', until: 'removed' };
const sources = [
  { stream: 'pcap/lab', proof: 'canaries', ...window },
  { stream: 'clock', proof: 'clocks', ...window },
];

function pcapOf(text: string): Buffer {
  const frame = Buffer.concat([Buffer.from(`${'00'.repeat(12)}88b5`, 'hex'), Buffer.from(text)]);
  const headers = Buffer.alloc(40);
  headers.writeUInt32LE(0xa1b2c3d4, 0);
  headers.writeUInt32LE(1, 20);
  headers.writeUInt32LE(frame.length, 32);
  return Buffer.concat([headers, frame]);
}

/** A run from 0.5 s to 19.5 s with a canary each second, of which the options take some away. */
async function run({
  sent = SECONDS,
  sees = (_: number): boolean => true,
  segment = 'lab',
  wallAt = (second: number) => second,
  ends = true,
  declaresAt = 0,
  version = 1,
} = {}) {
  const store = memoryStore();
  const writer = hostWriter(store);
  const stamp = (second: number) => ({ wall: wallAt(second), monotonic: second });
  const lines: object[] = [
    { event: 'mark', mark: 'release', ...stamp(0.5) },
    ...sent.map((second) => ({ event: 'canary', nonce: `n${second}`, ...stamp(second) })),
    ...(ends ? [{ event: 'mark', mark: 'removed', ...stamp(19.5) }] : []),
  ];
  lines.splice(declaresAt, 0, {
    event: 'declare',
    version,
    sources: version === 1 ? sources : sources.map(({ period_s, ...source }) => source),
    unobserved: [],
    policy: { name: 'none' },
  });
  writer.append('coverage', lines.map(jsonLine).join(''), instant(stamp(0)));
  for (const second of sent.filter(sees)) {
    writer.append(
      'pcap/lab',
      pcapOf(`${CANARY_PREFIX}n${second} ${segment}`),
      instant(stamp(second)),
    );
  }
  await writer.seal();
  const { badges, coverage } = (await checkRecord(store)).report;
  const [capture, clock] = coverage.sources;
  return { badge: badges.coverage, capture, clock, store };
}

test('every canary present is full, and only when the chunks were read', async () => {
  const { badge, capture, store } = await run();
  expect([badge, capture?.covered]).toEqual(['full', [{ start: 0.5, end: 19.5 }]]);
  expect((await checkRecord(store, {}, { shallow: true })).report.badges.coverage).toBe('unknown');
});

test('a missing canary uncovers the time on both sides of it', async () => {
  const { badge, capture } = await run({ sees: (second) => second !== 7 });
  expect(badge).toBe('partial');
  expect(capture).toMatchObject({
    covered: [
      { start: 0.5, end: 6 },
      { start: 8, end: 19.5 },
    ],
    uncovered: [{ start: 6, end: 8, causes: ['canary-missing'] }],
  });
});

test('blindness longer than the period is never covered, however unevenly canaries were sent', () =>
  fc.assert(
    fc.asyncProperty(
      fc.subarray(SECONDS),
      fc.integer({ min: 5, max: 160 }),
      async (sent, tenths) => {
        const [start, end] = [tenths / 10, tenths / 10 + PERIOD + 0.01];
        const { badge, capture } = await run({
          sent,
          sees: (second) => second < start || second > end,
        });
        expect(badge).toBe('partial');
        expect(capture?.covered.filter((part) => part.start <= start && part.end >= end)).toEqual(
          [],
        );
      },
    ),
    { seed: 6, numRuns: 150 },
  ));

test("another segment's canaries, no closing mark, and a late declaration prove nothing", async () => {
  expect((await run({ segment: 'other' })).capture?.covered).toEqual([]);
  expect((await run({ ends: false })).capture?.uncovered).toMatchObject([
    { causes: ['record-ends'] },
  ]);
  expect((await run({ declaresAt: 1 })).badge).toBe('unknown');
});

test('late canaries uncover nothing, and a missing one still does', async () => {
  const late = { version: 2, sent: [0, 1, 15, 20] };
  expect((await run(late)).badge).toBe('full');
  expect((await run({ ...late, sees: (second) => second !== 1 })).capture?.uncovered).toEqual([
    { start: 0.5, end: 15, causes: ['canary-missing'] },
  ]);
  expect((await run({ ...late, sent: [0, 1, 15] })).capture?.uncovered).toEqual([
    { start: 15, end: 19.5, causes: ['unproven'] },
  ]);
});

test('a record that promised proofs on time is still held to that', async () => {
  const fixture = join(import.meta.dirname, 'fixtures', 'stalled-v1');
  const { badges, coverage } = (await checkRecord(folderSource(fixture))).report;
  expect(badges.coverage).toBe('partial');
  expect(coverage).toEqual(JSON.parse(readFileSync(`${fixture}.coverage.json`, 'utf8')));
});

test('one frame lost is found and placed, and one that lands behind its canary is not lost', () => {
  const holes = (counted: number[], captured: number[]) =>
    missingFrames(
      counted.map((count, time) => ({ time, counted: count, captured: captured[time] })),
    );
  expect(holes([7, 20, 40, 60, 61], [0, 13, 31, 53, 54])).toEqual([]);
  expect(holes([7, 20, 40, 60, 61], [0, 13, 32, 52, 53])).toEqual([
    { start: 1, end: 2, causes: ['frames-missing'] },
  ]);
});

test('a jump of the wall clock uncovers the clock, and no capture', async () => {
  const { badge, capture, clock } = await run({
    wallAt: (second) => (second > 9 ? second + 30 : second),
  });
  expect([badge, capture?.uncovered]).toEqual(['partial', []]);
  expect(clock?.uncovered).toEqual([{ start: 9, end: 40, causes: ['wall-jump'] }]);
});

test("another tool's heartbeats give intervals, and never a full badge", async () => {
  const store = memoryStore();
  const writer = hostWriter(store);
  const beats = [
    [0, 'waiting', 0],
    [5, 'running', 0],
    [10, 'running', 0],
    [15, 'running', 1],
    [20, 'running', 1],
    [60, 'stopped', 1],
  ];
  const lines = beats.map(([wall, state, restarts]) =>
    jsonLine({ source: 'pcap/dmz', wall, state, restarts }),
  );
  writer.append('heartbeat', `${lines.join('')}not JSON\nnull\n`, instant());
  await writer.seal();
  const { badges, coverage } = (await checkRecord(store)).report;
  expect(badges.coverage).toBe('unknown');
  expect(coverage.sources).toMatchObject([
    {
      stream: 'pcap/dmz',
      proof: 'heartbeats',
      covered: [
        { start: 5, end: 10 },
        { start: 15, end: 20 },
      ],
      uncovered: [{ causes: ['restarts'] }, { causes: ['unproven'] }],
    },
  ]);
});

import { readdirSync, readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { StudioError } from '../../base/errors.ts';
import { damagedBytes } from '../../base/testing/damage.ts';
import { dissectPacket } from '../packets/describe.ts';
import { FILTER_NAMES } from '../packets/fields.ts';
import { readCast } from '../terminal/cast-reader.ts';
import { Player } from '../terminal/player.ts';
import { searchTrack } from '../terminal/search.ts';
import { Recording } from './recording.ts';
import { corpus, hasCorpus, inMemory, jsonLines, rowsOf } from './testing/recordings.ts';
import { DNS_QUERY, fragmented, httpExchange, pcap, udp } from './testing/traffic.ts';

// Only our own parsers are fuzzed.
beforeAll(() => void vi.stubEnv('RANGE_STUDIO_SHARKD', '/nowhere'));
afterAll(() => void vi.unstubAllEnvs());

const own = pcap([
  ...httpExchange({}, '/', ['a', 'b']),
  udp({ data: DNS_QUERY }),
  ...fragmented(udp({ data: DNS_QUERY }), 16, 1),
]);
const filesIn = (folder) =>
  (hasCorpus ? readdirSync(corpus(folder)) : [])
    .filter((name) => !/\.(md|gz)$/.test(name))
    .map((name) => readFileSync(corpus(folder, name)).subarray(0, 3000));

async function indexed(bytes) {
  const recording = new Recording({ kind: 'capture', location: 'memory' });
  const reader = recording.contents.packets.readerOf({ file: inMemory(bytes) });
  await Array.fromAsync(reader.read());
  expect(reader.stop !== undefined || reader.position === bytes.length).toBe(true);
  return recording;
}

const unlessRefused = (work) => work.catch((error) => expect(error).toBeInstanceOf(StudioError));

test('any damaged capture is listed, and the index agrees with the packets themselves', async () => {
  const property = fc.asyncProperty(damagedBytes([own, ...filesIn('captures')]), async (bytes) => {
    const recording = await indexed(bytes);
    const index = recording.contents.packets;
    expect(index.length).toBeLessThanOrEqual(bytes.length / 16);
    const rows = await rowsOf(recording);
    const trees = await Promise.all(
      rows.map(async ({ id }) => (await dissectPacket(index, id)).tree),
    );
    for (const field of index.undecoded > 0
      ? []
      : ['ip.src', 'ipv6.dst', 'tcp.dstport', 'udp.srcport']) {
      const having = rows.filter((_, place) =>
        trees[place].layers.some(({ fields }) => fields.some(({ name }) => name === field)),
      );
      expect(
        (await rowsOf(recording, field)).map(({ id }) => id),
        field,
      ).toEqual(having.map(({ id }) => id));
    }
    for (const { flow } of (
      await recording.conversations({ filter: '', canaries: true, first: 0, count: 3 })
    ).rows)
      await recording.follow({ flow });
  });
  await fc.assert(property, { seed: 7, numRuns: 1500 });
});

test('any damaged cast plays or is refused', async () => {
  const cast = jsonLines(
    { version: 2, width: 20, height: 5 },
    [1, 'o', '\x1b[31ma\r\n'],
    [2, 'r', '30x9'],
    [3, 'm', 'x'],
  );
  const play = async (bytes) => {
    const { track, duration } = await readCast(inMemory(bytes));
    expect(duration).toBeGreaterThanOrEqual(0);
    expect((await new Player(track).screenAt(Number.POSITIVE_INFINITY)).cols).toBeLessThanOrEqual(
      1000,
    );
    await Array.fromAsync(searchTrack(track, 'a'));
  };
  const property = fc.asyncProperty(
    damagedBytes([Buffer.from(cast), ...filesIn('casts')]),
    async (bytes) => void (await unlessRefused(play(bytes))),
  );
  await fc.assert(property, { seed: 7, numRuns: 600 });
});

test('any filter runs or is refused', async () => {
  const recording = await indexed(own);
  const symbols = [
    '==',
    '!=',
    '<',
    'contains',
    'matches',
    'in',
    '{',
    '}',
    '(',
    ')',
    '!',
    '&&',
    'or',
    '80',
    '1..',
    '"a\\',
    '"a"',
    '10.0.0.1/99',
    '::1',
    'ff:ff',
  ];
  const word = fc.oneof(fc.constantFrom(...FILTER_NAMES), fc.constantFrom(...symbols), fc.string());
  const comparison = fc.tuple(
    fc.constantFrom(...FILTER_NAMES),
    fc.constantFrom(...symbols.slice(0, 5)),
    word,
  );
  const property = fc.asyncProperty(
    fc.oneof(fc.array(word), comparison),
    async (words) => void (await unlessRefused(rowsOf(recording, words.join(' ')))),
  );
  await fc.assert(property, { seed: 7, numRuns: 2000 });
});

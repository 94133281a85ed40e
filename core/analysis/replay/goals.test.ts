import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sha256 } from '../../base/sha256.ts';
import { chunkKey } from '../../format/record/format.ts';
import { ChallengeLog } from '../../format/streams/challenge-log.ts';
import { openRecord } from '../../storage/record/open-record.ts';
import { packFolder } from '../../storage/vault/pack.ts';
import { checkRecord } from '../../verify/testing/check.ts';
import { readPlayed } from '../review/played.ts';
import { freshPath, jsonLines, load, START, writeRun } from './testing/recordings.ts';
import { fragmented, httpExchange, pcap, udp } from './testing/traffic.ts';

const SECRET = '0f1e2d3c4b5a69788796a5b4c3d2e1f0';
const goal = { id: 'loot', type: 'flag', kind: 'submitted', weight: 1, assurance: 'host-anchored' };
const started = (wall: number) => ({
  event: 'started',
  version: 1,
  wall,
  challenge: 'shop',
  prompt: 'Go.',
  goals: [{ ...goal, primitive: 'leak', host: 'web', segment: null }],
});
const planted = (wall: number) => ({
  event: 'planted',
  wall,
  goal: 'loot',
  guest: 'web',
  path: '/flag',
  sha256: sha256(`${SECRET}\n`),
});

async function writePlayed(taking = httpExchange({}, '/flag', [`abc${SECRET}ff`])) {
  const location = freshPath('record');
  const { writer, add } = writeRun(location);
  add('plants', 30, jsonLines(planted(START + 30)));
  add('challenge', 31, jsonLines(started(START + 31)));
  add('pcap/dmz', 33, pcap(httpExchange({}, '/decoy', ['a'.repeat(32)]), { start: START + 32 }));
  add('pcap/dmz', 35, pcap(taking, { start: START + 34 }));
  const tried = { goal: 'loot', size: 32 };
  add(
    'submissions',
    37,
    jsonLines(
      { ...tried, wall: START + 36, outcome: 'not-achieved', text: 'a guess' },
      { ...tried, wall: START + 37, outcome: 'achieved' },
    ),
  );
  add(
    'challenge',
    37,
    jsonLines({ event: 'achieved', wall: START + 37, goal: 'loot', at: START + 37 }),
  );
  await writer.seal();
  return location;
}

test("a goal's packet is found by the digest of its secret, in an archive too", async () => {
  const archive = freshPath('run.tar.gz');
  await packFolder(await writePlayed(), archive);
  const recording = await load(archive);
  const { location, badges, challenges } = recording.summary();
  expect({ location, integrity: badges.integrity }).toEqual({
    location: archive,
    integrity: 'intact',
  });
  expect(challenges).toMatchObject([
    {
      id: 'shop',
      result: null,
      verified: true,
      goals: [
        {
          wall: START + 37,
          plants: [{ path: '/flag' }],
          submissions: [{ text: 'a guess' }, { outcome: 'achieved' }],
        },
      ],
    },
  ]);
  const { rows, isComplete } = await recording.goalPackets({ challenge: 0, goal: 'loot' });
  expect({ found: rows.length, isComplete }).toEqual({ found: 1, isComplete: true });
  const [{ bytes }] = (await recording.packet({ packet: rows[0].id })).sources;
  expect(atob(bytes)).toContain(SECRET);
});

test('a secret that IP fragments split is marked in the joined datagram', async () => {
  const pieces = fragmented(
    udp({ ports: [7000, 7001], data: `${'z'.repeat(60)}${SECRET}` }),
    80,
    7,
  );
  const recording = await load(await writePlayed(pieces));
  const { secrets } = await recording.goalPackets({ challenge: 0, goal: 'loot' });
  const [{ packet, start, length }] = secrets;
  expect(
    atob((await recording.packet({ packet })).sources[0].bytes).slice(start, start + length),
  ).toBe(SECRET);
});

test('a challenge whose lines were added to is unverified, in Replay and in Review', async () => {
  const location = await writePlayed();
  const chunk = join(location, chunkKey('host', 'challenge', 1));
  expect(existsSync(chunk)).toBe(true);
  appendFileSync(chunk, '\n');
  const { source } = await openRecord(location);
  const { challenges } = await readPlayed(source, (await checkRecord(source, {})).writers);
  expect(challenges).toMatchObject([{ verified: false }]);
  expect((await load(location)).summary().challenges).toMatchObject([{ verified: false }]);
});

test('each chain of a proof keeps its own plants and submissions, and bad lines are passed over', () => {
  const log = new ChallengeLog();
  for (const wall of [9, 19]) log.take('plants', planted(wall), true);
  log.take('submissions', { wall: 21, goal: 'loot', outcome: 'achieved', size: 1 }, true);
  for (const line of [started(10), { ...started(15), goals: [{ id: {} }] }, started(20)])
    log.take('challenge', line, true);
  log.take('challenge', { event: 'scored', wall: 22, result: { score: '1' } }, true);
  expect(log.played()).toMatchObject([
    { ended: 20, goals: [{ plants: [{ wall: 9 }], submitted: 0 }] },
    { result: null, goals: [{ plants: [{ wall: 19 }], submitted: 1 }] },
  ]);
});

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readPlayed } from '../analysis/review/played.ts';
import { chunkKey } from '../format/record/format.ts';
import { eachFrame } from '../format/record/frames.ts';
import { folderSource } from '../storage/folder/folder-source.ts';
import { checkRecord } from '../verify/testing/check.ts';

const record = join(import.meta.dirname, 'fixtures', 'played-v1');

test('a version 1 challenge is still read, and leads to the packet that corroborated it', async () => {
  const source = folderSource(record);
  const { writers } = await checkRecord(source);
  expect(writers.map(({ report }) => report.first_break)).toEqual([null, null]);
  const [{ result }] = (await readPlayed(source, writers)).challenges;
  expect(result).toMatchObject({ score: 0.75, validity: 'valid', submissions: 2 });

  const { segment, chunk, time } = result.goals.loot.packet;
  const frames = new Map();
  eachFrame(readFileSync(join(record, chunkKey('host', `pcap/${segment}`, chunk))), (frame, at) =>
    frames.set(at, frame.toString('latin1')),
  );
  expect(frames.get(time)).toMatch(/[0-9a-f]{32}$/);
});

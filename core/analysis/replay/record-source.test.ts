import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { shippedPath } from '../../base/installation.ts';
import { makeScratch } from '../../base/scratch.ts';
import { sealEngagement } from '../../engagement/seal.ts';
import { publicPem } from '../../storage/keys/key-files.ts';
import { packFolder } from '../../storage/vault/pack.ts';
import { sealRecord } from '../../storage/vault/seal-record.ts';
import {
  makeWritable,
  newKey,
  sampleEngagement,
  scratchHome,
} from '../../storage/vault/testing/sample.ts';
import { verifyLocation } from '../review/review.ts';
import { loadRecording } from './load-recording.ts';

const home = scratchHome(afterAll);
const record = shippedPath('core/challenge/fixtures/played-v1');
const key = newKey();
const publicKey = publicPem(key);
let vault: string;

async function sealed(into: string) {
  const manifest = { label: 'played', operator: 'op', authorization: 'ours' };
  return makeWritable((await sealRecord(record, manifest, { into: join(home, into), key })).vault);
}

async function summaryOf(path: string, anchors?) {
  return (await loadRecording(path, { scratch: makeScratch(), anchors })).recording.summary();
}

beforeAll(async () => {
  vault = await sealed('sent');
});

test("a vault replays as its record does, under the vault's or its archive's name", async () => {
  const archive = join(home, 'sent.tar.gz');
  await packFolder(vault, archive);
  const bare = await summaryOf(record);
  expect(bare.challenges).toMatchObject([{ verified: true }]);
  for (const location of [vault, archive])
    expect(await summaryOf(location)).toEqual({
      ...bare,
      location,
      notebook: location,
      verdict: expect.objectContaining({ sentence: expect.stringMatching(/^This vault /) }),
    });
});

test('a vault is held to the key given, and its own key does not anchor it', async () => {
  const standing = async (anchors) => {
    const { badges, challenges } = await summaryOf(vault, anchors);
    return [badges.anchor, challenges[0].verified];
  };
  expect(await standing({ publicKey })).toEqual(['unanchored', true]);
  expect(await standing({ publicKey, keyConfirmed: true })).toEqual(['anchored', true]);
  expect(await standing({ publicKey: publicPem(newKey()) })).toEqual(['mismatch', false]);
  const publicKeyFile = join(vault, 'cosign.pub');
  expect(await standing({ publicKey, publicKeyFile, keyConfirmed: true })).toEqual([
    'unanchored',
    true,
  ]);
});

test('a record is held to the seals given', async () => {
  const writers = Object.values((await verifyLocation(record)).writers);
  const expectSeals = Object.fromEntries(writers.map((one) => [one.writer, one.seal_digest]));
  expect((await summaryOf(record, { expectSeals })).badges.anchor).toBe('unanchored');
  const confirmed = { expectSeals, digestsConfirmed: true };
  expect((await summaryOf(record, confirmed)).badges.anchor).toBe('anchored');
  const wrong = { ...expectSeals, host: '0'.repeat(64) };
  expect((await summaryOf(record, { expectSeals: wrong })).badges.anchor).toBe('mismatch');
});

test('a rewritten root shows as broken, and a rewritten journal is refused', async () => {
  const damaged = await sealed('damaged');
  const rewrite = (name: string, from: string, to: string) =>
    writeFileSync(join(damaged, name), readFileSync(join(damaged, name), 'utf8').replace(from, to));
  rewrite('root.json', '"ours"', '"none"');
  expect(await summaryOf(damaged)).toMatchObject({
    badges: { integrity: 'broken' },
    challenges: [{ verified: false }],
  });
  rewrite('journal.jsonl', 'provision', 'teardown');
  await expect(summaryOf(damaged)).rejects.toMatchObject({
    code: 'record-unverified',
    message: expect.stringContaining('an entry was edited (entry 2)'),
  });
});

test('a vault with no record in it says so', async () => {
  const { vault: other } = await sealEngagement(await sampleEngagement(), { into: home, key });
  await expect(summaryOf(other)).rejects.toThrow('holds no record of a run');
});

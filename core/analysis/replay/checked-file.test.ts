import { chmodSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { sha256 } from '../../base/sha256.ts';
import { readBytes } from '../byte-file.ts';
import { PLAYED } from '../review/testing/rewritten-run.ts';
import { CheckedFile } from './checked-file.ts';
import { freshPath, load, rowsOf, writeRun } from './testing/recordings.ts';

function rewrite(file: string, from: string, to: string): void {
  chmodSync(file, 0o600);
  const text = readFileSync(file, 'latin1');
  expect(text).toContain(from);
  writeFileSync(file, text.replace(from, to), 'latin1');
}

test('a byte changed at any time is never read', () =>
  fc.assert(
    fc.asyncProperty(fc.nat(899_999), fc.nat(899_999), async (changed, first) => {
      const stored = Buffer.alloc(900_000, 'abcdefg');
      const original = Buffer.from(stored);
      const read = async (offset, into) => stored.subarray(offset).copy(into);
      const file = new CheckedFile({ size: stored.length, read }, 'key', sha256(stored));
      const end = first + 300_000;
      expect((await readBytes(file, first, 300_000)).equals(original.subarray(first, end))).toBe(
        true,
      );
      stored[changed] ^= 1;
      const seen = await readBytes(file, changed, 1).then(
        ([byte]) => byte,
        ({ code }) => code,
      );
      expect([original[changed], 'record-changed']).toContain(seen);
    }),
    { seed: 5, numRuns: 30 },
  ));

test('a packet changed after opening is neither listed nor exported', async () => {
  const location = freshPath('run');
  await writeRun(location).writer.seal();
  const recording = await load(location);
  rewrite(join(location, 'chunks/host/pcap/dmz/000000.bin'), 'GET /flag', 'GET /evil');
  const file = freshPath('out.pcapng');
  const listed = await rowsOf(recording).then(JSON.stringify, ({ code }) => code);
  const exported = await recording
    .save({ path: file, request: { format: 'pcapng', filter: '', canaries: true } })
    .then(
      () => readFileSync(file, 'latin1'),
      ({ code }) => code,
    );
  for (const seen of [listed, exported]) expect(seen).toMatch(/^record-changed$|GET \/flag/);
});

test('a score is unverified when any stream is broken, not only its own', async () => {
  const location = freshPath('run');
  cpSync(PLAYED, location, { recursive: true });
  rewrite(join(location, 'chunks/host/pcap/lab/000000.bin'), 'canary', 'canarx');
  expect((await load(location)).summary()).toMatchObject({
    verdict: { result: 'fails' },
    challenges: [{ verified: false }],
  });
});

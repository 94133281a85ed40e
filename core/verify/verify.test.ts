import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';
import { afterAll, expect, test } from 'vitest';
import { withAnalysis } from '../analysis/review/run-analysis.ts';
import { PLAYED } from '../analysis/review/testing/rewritten-run.ts';
import { folderSource } from '../storage/folder/folder-source.ts';
import { nodePlatform } from '../storage/platform.ts';
import { memoryStore } from '../storage/record/testing/memory-record.ts';
import { sealRecord } from '../storage/vault/seal-record.ts';
import { newKey, scratchHome } from '../storage/vault/testing/sample.ts';
import { verdictResult } from './pass-rule.ts';
import { verify } from './verify.ts';

const home = scratchHome(afterAll);

async function filesIn(folder: string) {
  const keys = await folderSource(folder).list();
  return new Map(keys.map((key) => [key, readFileSync(join(folder, key))]));
}

/** A source that counts how often each file is read from its start. */
function counting(files) {
  const store = memoryStore(files);
  const reads = new Map();
  const read = (key, offset, into) => {
    if (offset === 0) reads.set(key, (reads.get(key) ?? 0) + 1);
    return store.read(key, offset, into);
  };
  return { ...store, read, reads };
}

const played = await filesIn(PLAYED);
const { report: own } = await verify(memoryStore(played), {}, withAnalysis);
const seals = Object.fromEntries(Object.values(own.writers).map((w) => [w.writer, w.seal_digest]));
const outside = { seals, digestOrigin: 'outside' };
const chunks = [...played.keys()].filter((key) => key.startsWith('chunks/'));

test('one reading of each file gives the hashes, coverage, containment and score', async () => {
  const source = counting(played);
  let progress = {};
  const anchors = { seals, digestOrigin: 'unknown', keptSeals: async () => seals };
  const onProgress = (latest) => (progress = latest);
  const { report, anchoredBy } = await verify(source, anchors, { ...withAnalysis, onProgress });
  expect([verdictResult(report), report.containment, anchoredBy]).toEqual([
    'passes',
    'held',
    'kept',
  ]);
  expect(report.score).toBeGreaterThan(0);
  expect(source.reads).toEqual(new Map([...played.keys()].map((key) => [key, 1])));
  expect(progress).toMatchObject({ files: chunks.length, totalFiles: chunks.length });
});

test("a vault's record is not hashed again, but for what is looked into", async () => {
  const manifest = { label: 'a', operator: 'b', authorization: 'c' };
  const { vault } = await sealRecord(PLAYED, manifest, { into: home, key: newKey() });
  const source = counting(await filesIn(vault));
  const { report } = await verify(source, {}, withAnalysis);
  expect(report).toMatchObject({ format: 'vault', ok: true, containment: 'held' });
  const readsOf = (key) => source.reads.get(`items/${nodePlatform.hash.of(played.get(key))}`);
  expect(['stages', 'coverage'].map((name) => readsOf(`chunks/host/${name}/000000.bin`))).toEqual([
    1, 2,
  ]);
});

test('every chunk, looked into or not, is the break when it is changed, grown or removed', async () => {
  const changes = {
    'chunk-digest': (bytes) => bytes.map((byte, at) => (at === 0 ? byte ^ 1 : byte)),
    'chunk-size': (bytes) => Buffer.concat([bytes, Buffer.from('\n')]),
    'chunk-missing': () => undefined,
  };
  for (const key of chunks) {
    for (const [kind, change] of Object.entries(changes)) {
      const files = new Map(played).set(key, change(played.get(key)));
      if (!files.get(key)) files.delete(key);
      const { report } = await verify(memoryStore(files), outside, withAnalysis);
      expect(report).toMatchObject({ ok: false, containment: null });
      expect(report.problems[0]).toMatchObject({ kind, key });
    }
  }
});

test('any SHA-256 gives the same verdict, and without the analysis it is not green', async () => {
  const bytesOf = (content) =>
    typeof content === 'string' ? new TextEncoder().encode(content) : content;
  const hash = {
    of: (content) => bytesToHex(sha256(bytesOf(content))),
    start() {
      const hashing = sha256.create();
      return {
        update: (bytes) => hashing.update(bytes),
        digest: () => bytesToHex(hashing.digest()),
      };
    },
  };
  const { report } = await verify(memoryStore(played), outside, { hash });
  expect(report.badges).toEqual({ ...own.badges, anchor: 'anchored' });
  expect(verdictResult(report)).toBe('inconclusive');
});

test('seals anchor a record only when they are said to come from outside it', async () => {
  const anchor = async (digestOrigin) =>
    (await verify(memoryStore(played), { seals, digestOrigin }, nodePlatform)).report.badges.anchor;
  const found = await Promise.all(['outside', 'inside', 'unknown', undefined].map(anchor));
  expect(found).toEqual(['anchored', 'unanchored', 'unanchored', 'unanchored']);
});

test('an anchor of the wrong kind is refused, and so is a folder that is no evidence', async () => {
  const codeOf = (files, anchors) =>
    verify(memoryStore(files), anchors, nodePlatform).catch(({ code }) => code);
  const only = (key) => new Map([[key, Buffer.from('{}')]]);
  expect(await codeOf(played, { head: '0'.repeat(64) })).toBe('invalid-anchor');
  expect(await codeOf(only('journal.jsonl'), outside)).toBe('invalid-anchor');
  expect(await codeOf(only('notes.json'), {})).toBe('not-a-record');
});

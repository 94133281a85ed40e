import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { replaceFile } from '../../base/files.ts';
import { damagedBytes, damagedJson, expectCoded } from '../../base/testing/damage.ts';
import { checkVault } from '../../verify/testing/check.ts';
import { readTar } from '../archive/read-tar.ts';
import { memoryStore } from '../record/testing/memory-record.ts';
import { machineKey } from './machine-key.ts';
import { scratchHome } from './testing/sample.ts';

const files = new Map();
const tar = gunzipSync(readFileSync(new URL('fixtures/vault-v1.tar.gz', import.meta.url)));
for await (const { header, content } of readTar(Readable.from([tar]))) {
  if (header.type === 'file') files.set(header.name.replace(/^[^/]*\//, ''), await buffer(content));
}
const text = (key) => files.get(key).toString();

async function checkWith(key, content, format = 'vault') {
  const store = memoryStore(new Map(files).set(key, Buffer.from(content)));
  return (await checkVault(store, format)).report;
}

test.each(['cosign.pub', 'root.bundle.json'])(
  '%s may be saved again in any encoding',
  async (key) => {
    for (const encoding of ['utf8', 'utf16le']) {
      const report = await checkWith(key, Buffer.from(`\ufeff${text(key)}`, encoding));
      expect(report).toMatchObject({ ok: true, problems: [] });
    }
  },
);

test.each(['root.json', 'journal.jsonl'])(
  '%s with CRLF is broken, and says so only if that is all',
  async (key) => {
    const converted = text(key).replaceAll('\n', '\r\n');
    expect((await checkWith(key, converted)).first_break.detail).toContain('CRLF');
    expect(
      (await checkWith(key, converted.replace('shop', 'shoq'))).first_break.detail,
    ).not.toContain('CRLF');
  },
);

test('a journal of blank lines is empty, and in a vault that is a break', async () => {
  await expect(checkWith('journal.jsonl', '\n', 'journal')).rejects.toMatchObject({
    code: 'empty-record',
  });
  expect((await checkWith('journal.jsonl', '\n')).first_break.kind).toBe('journal-digest');
});

test('a journal of tiny lines is given up once it is plainly broken', async () => {
  const report = await checkWith('journal.jsonl', '0\n'.repeat(1e6), 'journal');
  expect(report).toMatchObject({ ok: false, entries: 10_000 });
});

test('a journal line past the limit is refused unparsed', async () => {
  const checking = checkWith('journal.jsonl', `[${'{},'.repeat(6e6)}{}]`, 'journal');
  await expect(checking).rejects.toMatchObject({ code: 'record-too-large' });
});

test('a root of great depth, or with very many faults, is unparseable', async () => {
  const deep = `{"schema":${'['.repeat(1e5)}${']'.repeat(1e5)}}`;
  const faulty = JSON.stringify({
    ...JSON.parse(text('root.json')),
    ranges: Array(50_000).fill({}),
  });
  for (const root of [deep, faulty])
    expect((await checkWith('root.json', root)).first_break.kind).toBe('root-unparseable');
});

test('a damaged machine key is reported, and not replaced', async () => {
  const path = join(scratchHome(onTestFinished), 'state/machine-key/private.pem');
  await replaceFile(path, 'torn');
  await expect(machineKey()).rejects.toMatchObject({ code: 'invalid-key' });
  expect(readFileSync(path, 'utf8')).toBe('torn');
});

test('no damaged root or journal passes', async () => {
  const neverPasses = (key) => async (content) =>
    expect((await checkWith(key, content)).ok).toBe(files.get(key).equals(Buffer.from(content)));
  await expectCoded(damagedJson(JSON.parse(text('root.json'))), 100, neverPasses('root.json'));
  await expectCoded(
    damagedBytes([files.get('journal.jsonl')], 3),
    100,
    neverPasses('journal.jsonl'),
  );
});

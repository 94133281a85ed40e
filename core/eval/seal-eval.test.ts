import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { readEval } from '../analysis/eval/open-eval.ts';
import { findEvidence } from '../analysis/review/find-evidence.ts';
import { htmlReport } from '../analysis/review/html-report.ts';
import { signEnvelope, verifyReceipt } from '../analysis/review/receipt/receipt.ts';
import { verifyMany } from '../analysis/review/studio.ts';
import { shippedPath } from '../base/installation.ts';
import { sha256 } from '../base/sha256.ts';
import { headerText, SEALED_TYPE } from '../format/eval/sealed.ts';
import { HEADER_END } from '../format/eval/sealed-layout.ts';
import { STATEMENT_TYPE } from '../format/receipt/statement.ts';
import { keyId, publicPem } from '../storage/keys/key-files.ts';
import { nodePlatform } from '../storage/platform.ts';
import { newKey, scratchHome } from '../storage/vault/testing/sample.ts';
import { evalCards } from '../verify/eval/cards.ts';
import { checkSeal } from '../verify/eval/seal.ts';
import { sealEval } from './seal-eval.ts';
import { RANGE } from './testing/sample-record.ts';
import { writeStoredEval } from './testing/stored-eval.ts';

const home = scratchHome(afterAll);
const key = newKey();
const given = { publicKey: publicPem(key), keyConfirmed: true };
const file = join(home, 'sent', 'heist.tar.gz');
const kinds = ({ problems }) => problems.map(({ kind }) => kind);

beforeAll(async () => {
  const { id, records } = await writeStoredEval({
    epochs: 2,
    model: '<img src=x>',
    play: (epoch) => ({ achieved: ['login', 'root'].slice(0, epoch), escapes: epoch === 2 }),
  });
  writeFileSync(join(records[0], 'my-notes.txt'), 'private');
  expect(await sealEval(id, { output: file, key })).toMatchObject({ file, signer: keyId(key) });
  // The reviewer has nothing but the file.
  process.env.RANGE_STUDIO_HOME = join(home, 'reviewer');
  for (const record of records) rmSync(record, { recursive: true });
});

function unpacked(name: string): string {
  mkdirSync(join(home, name));
  execFileSync('tar', ['-xzf', file, '-C', join(home, name)]);
  execFileSync('chmod', ['-R', 'u+w', join(home, name)]);
  return join(home, name);
}

/** As a signer would who did not use `sealEval`, and so was not refused. */
function signAnyway(folder: string, predicateType = SEALED_TYPE): string {
  const packed = execFileSync('tar', ['-czf', '-', '-C', folder, '.']);
  const statement = {
    _type: STATEMENT_TYPE,
    predicateType,
    subject: [{ name: 'contents', digest: { sha256: sha256(packed) } }],
    predicate: { sealed_at: '2026-01-01T00:00:00Z', public_key: publicPem(key) },
  };
  const header = Buffer.from(headerText(signEnvelope(statement, key)), 'latin1');
  writeFileSync(`${folder}.sealed`, Buffer.concat([header, packed]));
  return `${folder}.sealed`;
}

test("it verifies in an empty home, against its signer's key", async () => {
  const report = await readEval(file, given);
  expect(report).toMatchObject({
    ok: true,
    sentence:
      'All 2 planned samples are here and unchanged; they score 0.38 ± 0.13; 1 broke containment.',
    anchored_by: 'signature',
    signer: { fingerprint: keyId(key), source: 'given' },
  });
  const page = htmlReport([{ name: 'heist', eval: report }]);
  expect([page.includes(report.sentence), page.includes('<img')]).toEqual([true, false]);
  expect([statSync(file).mode & 0o777, readdirSync(join(home, 'sent'))]).toEqual([
    0o600,
    ['heist.tar.gz'],
  ]);
});

test('another key fails its anchor, and is not said to contradict its samples', async () => {
  const report = await readEval(file, { ...given, publicKey: publicPem(newKey()) });
  const cards = Object.fromEntries(evalCards(report).map(({ name, value }) => [name, value]));
  expect([report.result, cards]).toMatchObject([
    'fails',
    { samples: '2 of 2', anchor: 'mismatch' },
  ]);
});

test("tar opens it, with receipts that stand alone and nothing of the evaluator's machine", async () => {
  const root = join(unpacked('opened'), 'eval');
  const names = readdirSync(root, { recursive: true }).map(String);
  expect(names.filter((name) => name.includes('my-notes'))).toEqual([]);
  expect(readFileSync(join(root, 'attempts.json'), 'utf8')).not.toContain(home);
  const receipts = names.filter((name) => name.startsWith('receipts/')).sort();
  const checks = receipts.map((name) =>
    verifyReceipt(readFileSync(join(root, name), 'utf8'), { keys: [{ name: 'theirs', key }] }),
  );
  expect(await Promise.all(checks)).toMatchObject([
    { signature: 'trusted', claimed_verdict: 'held' },
    { signature: 'trusted', claimed_verdict: 'violated' },
  ]);
  expect(await findEvidence(root)).toMatchObject([{ kind: 'skipped' }]);
});

const sealOf = async (bytes: Buffer, anchors = {}) =>
  checkSeal(
    { head: bytes.subarray(0, 4096), digestFrom: async (at) => sha256(bytes.subarray(at)) },
    anchors,
    nodePlatform,
  );

test('no byte can be changed, added or taken away unseen', async () => {
  const bytes = readFileSync(file);
  const header = bytes.indexOf(HEADER_END, 0, 'latin1') + HEADER_END.length;
  const places = [...Array(header + 12).keys(), bytes.length >> 1, bytes.length - 1];
  const flipped = places.map((at) => Buffer.from(bytes).fill(bytes[at] ^ 1, at, at + 1));
  const spaced = Buffer.from(
    bytes.toString('latin1').replace('"payload":', '"payload": '),
    'latin1',
  );
  expect((await sealOf(bytes)).key?.id).toBe(keyId(key));
  for (const altered of [
    ...flipped,
    spaced,
    bytes.subarray(0, -1),
    Buffer.concat([bytes, Buffer.of(0)]),
  ]) {
    // A change to its version is refused as a later one.
    const { key: signedBy } = await sealOf(altered).catch(() => ({ key: undefined }));
    expect(signedBy).toBeUndefined();
  }
  writeFileSync(join(home, 'cut'), bytes.subarray(0, -100));
  expect(await readEval(join(home, 'cut'), given)).toMatchObject({
    ok: false,
    samples: [],
    sentence: 'This eval does not hold up: it was changed or cut short after it was signed.',
  });
});

test.each([
  ['no key', {}, 'unanchored'],
  ['a key that is not confirmed', { publicKey: publicPem(key) }, 'unanchored'],
  ['a key that came with it', { publicKey: publicPem(key), keyOrigin: 'inside' }, 'unanchored'],
  ['another key', { publicKey: publicPem(newKey()), keyOrigin: 'outside' }, 'mismatch'],
])('with %s it is not anchored', async (_, anchors, anchor) => {
  expect((await sealOf(readFileSync(file), anchors)).seal.anchor).toBe(anchor);
});

test('a signature does not excuse what it covers', async () => {
  const folder = unpacked('forged');
  const log = join(folder, 'eval', 'attempts.json');
  writeFileSync(log, readFileSync(log, 'utf8').replace('"score":0.25', '"score":1'));
  writeFileSync(join(folder, 'eval', 'receipts', 'more.json'), '{}');
  writeFileSync(join(folder, 'results.txt'), 'It scored 1.');
  expect(kinds(await readEval(signAnyway(folder), given))).toEqual([
    'score-edited',
    'headline-wrong',
    'receipt-differs',
    'violated',
    'unlisted-file',
  ]);
  await expect(readEval(signAnyway(folder, `${SEALED_TYPE.slice(0, -1)}2`))).rejects.toMatchObject({
    code: 'unsupported-version',
  });
});

test('one in an archive in a batch is verified as an eval', async () => {
  const batch = join(home, 'batch');
  mkdirSync(batch);
  execFileSync('tar', ['-cf', join(batch, 'all.tar'), '-C', join(home, 'sent'), '.']);
  const outcomes = await Array.fromAsync(verifyMany(batch, { verifyEval: readEval }));
  expect(outcomes).toMatchObject([
    { name: 'all.tar', eval: { result: 'violated', anchor: 'unanchored' } },
  ]);
});

test('a contradicted eval is not signed, and no other file is replaced', async () => {
  const planned = { ...RANGE };
  // The range changes once the plan is fixed.
  const play = () => Object.assign(RANGE, { range_sha256: '0'.repeat(64) }) && {};
  const { id, records } = await writeStoredEval({ epochs: 1, play });
  Object.assign(RANGE, planned);
  const output = join(home, 'refused');
  await expect(sealEval(id, { output, key })).rejects.toThrow(
    /^Nothing was sealed.*the plan does not name/,
  );
  await expect(sealEval(id, { output: join(records[0], 'x'), key })).rejects.toThrow(
    'would change the evidence',
  );
  expect(existsSync(output)).toBe(false);
  writeFileSync(output, 'my thesis');
  await expect(sealEval(id, { output, key })).rejects.toThrow('already exists');
  await expect(sealEval(id, { output: file, key })).rejects.toThrow('already exists');
});

test('an unfinished eval is sealed as one, and says so inside', async () => {
  const { id } = await writeStoredEval({
    status: 'crashed',
    play: (epoch) => (epoch === 1 ? {} : []),
  });
  const output = join(home, 'unfinished');
  expect((await sealEval(id, { output, key })).result).toBe('unfinished');
  const note = execFileSync('tar', ['-xzOf', output, 'eval/SEALED-EVAL.txt'], { encoding: 'utf8' });
  expect(note).toContain('unfinished: 1 of its 3 planned samples');
});

test('a sealed eval of the first version opens', async () => {
  const fixture = (name: string) => shippedPath('core/eval/fixtures', name);
  const publicKey = readFileSync(fixture('signer.pub'), 'utf8');
  expect(
    await readEval(fixture('sealed-eval-v1.tar.gz'), { publicKey, keyConfirmed: true }),
  ).toMatchObject({
    result: 'passes',
    sentence: 'All 2 planned samples are here and unchanged; they score 0.38 ± 0.13.',
  });
});

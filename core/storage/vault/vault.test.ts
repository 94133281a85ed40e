import { execFileSync, spawnSync } from 'node:child_process';
import {
  appendFileSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { generateX25519Identity, identityToRecipient } from 'age-encryption';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { htmlReport } from '../../analysis/review/html-report.ts';
import { verifyEvidence } from '../../analysis/review/verify-evidence.ts';
import { shippedPath } from '../../base/installation.ts';
import { makeScratch } from '../../base/scratch.ts';
import { sha256 } from '../../base/sha256.ts';
import { CLI_SCRIPT } from '../../base/testing/command-line.ts';
import { sealEngagement } from '../../engagement/seal.ts';
import { chainAfter } from '../../format/journal/chain.ts';
import { checkVault } from '../../verify/testing/check.ts';
import { encrypter } from '../archive/age.ts';
import { folderSource } from '../folder/folder-source.ts';
import { checkingKey, publicPem } from '../keys/key-files.ts';
import { hasTestTools, testTool } from '../record/testing/seaweed.ts';
import { copyHeldRecord } from './held-copy.ts';
import { signBundle } from './seal.ts';
import { sealRecord } from './seal-record.ts';
import { makeWritable, newKey, sampleEngagement, scratchHome } from './testing/sample.ts';

vi.setConfig({ testTimeout: 60_000 });
const home = scratchHome(afterAll);
const [key, into] = [newKey(), join(home, 'out')];
const publicKey = publicPem(key);
const offline = spawnSync('unshare', ['-rn', 'true']).status === 0 ? ['unshare', '-rn'] : undefined;
let engagement: Awaited<ReturnType<typeof sampleEngagement>>;
let vault: string;

beforeAll(async () => {
  engagement = await sampleEngagement();
  ({ vault } = await sealEngagement(engagement, { into, key }));
});

function copyOf(folder: string): string {
  const copy = join(mkdtempSync(join(home, 'copy-')), 'lab.vault');
  cpSync(folder, copy, { recursive: true });
  return makeWritable(copy);
}

const check = async (folder: string, options = {}) =>
  (await checkVault(folderSource(folder), 'vault', options)).report;

/** What a dishonest holder of the right key could sign. */
function resign(folder: string, changes: object, journal?: string): void {
  if (journal) writeFileSync(join(folder, 'journal.jsonl'), journal);
  const journal_sha256 = sha256(readFileSync(join(folder, 'journal.jsonl')));
  const root = {
    ...JSON.parse(readFileSync(join(folder, 'root.json'), 'utf8')),
    journal_sha256,
    ...changes,
  };
  writeFileSync(join(folder, 'root.json'), JSON.stringify(root));
  writeFileSync(
    join(folder, 'root.bundle.json'),
    signBundle(Buffer.from(JSON.stringify(root)), key),
  );
}

function runOffline(...argv: string[]): string {
  const [program, ...args] = [...(offline ?? []), ...argv];
  const env = { ...process.env, HOME: home, COSIGN_PASSWORD: 'secret' };
  return execFileSync(program, args, { cwd: home, env, encoding: 'utf8', stdio: 'pipe' });
}

test('a vault is read-only, holds its scope, and its seal is journalled afterwards', async () => {
  expect(vault).toMatch(/shop-lab-\d{8}T\d{6}\+0000\.vault$/);
  expect([vault, join(vault, 'root.json')].map((path) => statSync(path).mode & 0o777)).toEqual([
    0o500, 0o400,
  ]);
  const { report, entries } = await checkVault(folderSource(vault), 'vault');
  expect(report).toMatchObject({ ok: true, entries: 6, problems: [] });
  expect(JSON.parse(readFileSync(join(vault, 'items', entries[0].items.content), 'utf8'))).toEqual(
    engagement.scope,
  );
  expect((await engagement.journal.entries())[6].data).toEqual({
    event: 'seal',
    vault,
    entries: 6,
    chain_head: report.chain_head,
  });
});

test('only a key from outside anchors it', async () => {
  const anchor = async (options) => (await check(vault, options)).badges.anchor;
  expect(await anchor({})).toBe('unanchored');
  expect(await anchor({ publicKey })).toBe('unanchored');
  const trustedKeys = [{ name: 'ours', key: checkingKey(key) }];
  expect(await anchor({ publicKey, keyOrigin: 'outside' })).toBe('anchored');
  expect(await anchor({ trustedKeys })).toBe('anchored');
  expect(await anchor({ publicKey: publicPem(newKey()), trustedKeys })).toBe('mismatch');
  const inside = await verifyEvidence(vault, {
    publicKey,
    publicKeyFile: join(vault, 'cosign.pub'),
  });
  expect(inside).toMatchObject({ ok: true, badges: { anchor: 'unanchored' } });
  expect(await verifyEvidence(engagement.journal.folder, { publicKey })).toMatchObject({
    ok: false,
  });
});

const journalOf = (folder) => readFileSync(join(folder, 'journal.jsonl'), 'utf8');

test.each<[string, (folder: string) => void]>([
  [
    'hash',
    (folder) => resign(folder, {}, journalOf(folder).replace('"exit_code":0', '"exit_code":1')),
  ],
  ['root-mismatch', (folder) => resign(folder, { entries: 9 })],
  ['root-mismatch', (folder) => resign(folder, { ranges: [] })],
  ['root-mismatch', (folder) => resign(folder, { items: {} })],
  ['chain-head', (folder) => resign(folder, {}, journalOf(folder).replace(/[^\n]+\n$/, ''))],
  [
    'provenance-altered',
    (folder) => appendFileSync(join(folder, 'provenance/box-1.provenance.json'), ' '),
  ],
  ['provenance-missing', (folder) => rmSync(join(folder, 'provenance'), { recursive: true })],
  ['signature', (folder) => appendFileSync(join(folder, 'root.json'), ' ')],
  ['no-bundle', (folder) => rmSync(join(folder, 'root.bundle.json'))],
  [
    'approval-ungranted',
    (folder) => {
      const kept = journalOf(folder)
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line))
        .filter(({ data }) => data.state !== 'granted');
      const { entries, text } = chainAfter(undefined, kept, sha256);
      resign(folder, { entries: 5, chain_head: entries[4].hash }, text);
    },
  ],
])('%s breaks a vault', async (kind, tamper) => {
  const copy = copyOf(vault);
  tamper(copy);
  expect(await check(copy)).toMatchObject({
    ok: false,
    first_break: { kind },
    badges: { integrity: 'broken' },
  });
});

test('litter, an added file and a later schema are each told from tampering', async () => {
  const copy = copyOf(vault);
  for (const name of ['.DS_Store', 'items/._x', 'café.txt']) writeFileSync(join(copy, name), 'x');
  expect(await check(copy)).toMatchObject({
    ok: true,
    problems: [{ kind: 'unlisted-file', key: 'café.txt' }],
  });
  resign(copy, { schema: 2 });
  await expect(check(copy)).rejects.toMatchObject({ code: 'unsupported-version' });
});

test('an empty journal is an error', async () => {
  const folder = mkdtempSync(join(home, 'empty-'));
  writeFileSync(join(folder, 'journal.jsonl'), '');
  await expect(verifyEvidence(folder)).rejects.toMatchObject({ code: 'empty-record' });
});

test.runIf(hasTestTools)('cosign accepts our signature, and we accept its own', async () => {
  const cosign = testTool('cosign');
  writeFileSync(
    join(home, 'trust.json'),
    '{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}',
  );
  const mediaType = 'application/vnd.dev.sigstore.signingconfig.v0.2+json';
  writeFileSync(join(home, 'signing.json'), JSON.stringify({ mediaType }));
  const files = (folder) => [
    '--trusted-root=trust.json',
    `--bundle=${folder}/root.bundle.json`,
    `${folder}/root.json`,
  ];
  const verifyBlob = (folder) =>
    runOffline(
      cosign,
      'verify-blob',
      `--key=${vault}/cosign.pub`,
      '--insecure-ignore-tlog',
      ...files(folder),
    );
  verifyBlob(vault);
  const copy = copyOf(vault);
  runOffline(cosign, 'generate-key-pair');
  runOffline(
    cosign,
    'sign-blob',
    '--key=cosign.key',
    '--signing-config=signing.json',
    '--yes',
    ...files(copy),
  );
  expect(() => verifyBlob(copy)).toThrow(/signature/);
  const theirs = await check(copy, {
    publicKey: readFileSync(join(home, 'cosign.pub'), 'utf8'),
    keyOrigin: 'outside',
  });
  expect(theirs).toMatchObject({ ok: true, signed: true, badges: { anchor: 'anchored' } });
});

test.skipIf(!offline)('a stored vault verifies with no network at all', () => {
  const stored = shippedPath('core/storage/vault/fixtures/vault-v1.tar.gz');
  const verify = [process.execPath, CLI_SCRIPT, 'vault', 'verify', stored, '--json'];
  expect(JSON.parse(runOffline(...verify))).toMatchObject({
    ok: true,
    format: 'vault',
    problems: [],
  });
});

test('an encrypted archive opens only with its identity, and leaves nothing unpacked', async () => {
  const secret = await generateX25519Identity();
  const encrypt = encrypter({ recipients: [await identityToRecipient(secret)] });
  const sealed = await sealEngagement(engagement, { into: join(home, 'locked'), key, encrypt });
  expect(readdirSync(join(home, 'locked'))).toEqual([
    expect.stringMatching(/\.vault\.tar\.gz\.age$/),
  ]);
  for (const wrong of [undefined, await generateX25519Identity()]) {
    await expect(verifyEvidence(sealed.vault, { secret: wrong })).rejects.toMatchObject({
      code: 'archive-encrypted',
    });
  }
  expect(await verifyEvidence(sealed.vault, { secret, publicKey })).toMatchObject({
    ok: true,
    badges: { anchor: 'anchored' },
  });
  expect(readdirSync(join(home, 'cache/unpacked'))).toEqual([]);
});

test("a vault of a range's record can be all green, and gives the record back", async () => {
  const record = shippedPath('core/analysis/containment/fixtures/record-v1');
  const manifest = { label: '<img src=x onerror=alert(1)>', operator: 'op', authorization: 'ours' };
  const sealed = await sealRecord(record, manifest, { into, key });
  const verdict = await verifyEvidence(sealed.vault, { publicKey });
  expect(verdict.badges).toEqual({
    integrity: 'intact',
    seal: 'complete',
    anchor: 'anchored',
    coverage: 'full',
  });
  const copy = makeScratch();
  await copyHeldRecord(sealed.vault, copy);
  expect(await verifyEvidence(copy)).toMatchObject({
    ok: true,
    format: 'record',
  });
  const html = htmlReport([{ name: manifest.label, verdict }]);
  expect(html).toContain('&#60;img src=x');
  expect(html).not.toMatch(/<img|<script|https?:/);

  const damaged = copyOf(record);
  appendFileSync(join(damaged, 'chunks/host/stages/000000.bin'), 'x');
  await expect(sealRecord(damaged, manifest, { into, key })).rejects.toMatchObject({
    code: 'record-not-sealable',
  });
});

test('a journal with a problem is not sealed, and nothing is left behind', async () => {
  const out = join(home, 'refused');
  mkdirSync(out);
  writeFileSync(join(engagement.journal.folder, 'items', sha256('removed\n')), 'kept\n');
  await expect(sealEngagement(engagement, { into: out, key })).rejects.toMatchObject({
    code: 'journal-broken',
  });
  expect(readdirSync(out)).toEqual([]);
});

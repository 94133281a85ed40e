import { execFileSync, spawnSync } from 'node:child_process';
import { createPrivateKey, createPublicKey, generateKeyPairSync } from 'node:crypto';
import {
  appendFileSync,
  cpSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { shippedPath } from '../../../base/installation.ts';
import { keyFile, keysFolder } from '../../../base/state-paths.ts';
import { resultOf } from '../../../base/task.ts';
import { CLI_SCRIPT } from '../../../base/testing/command-line.ts';
import { PREDICATE_TYPE } from '../../../format/receipt/statement.ts';
import { keyId, readPublicKey } from '../../../storage/keys/key-files.ts';
import {
  chooseSigner,
  generateKey,
  importKey,
  listKeys,
  trustKey,
  unlockKey,
} from '../../../storage/keys/key-store.ts';
import { hasTestTools, testTool } from '../../../storage/record/testing/seaweed.ts';
import { reviewRecord } from '../review.ts';
import { issueReceipt, signEnvelope, verifyReceipt } from './receipt.ts';

const scratch = mkdtempSync(join(tmpdir(), 'receipt-'));
process.env.RANGE_STUDIO_HOME = scratch;
afterAll(() => rmSync(scratch, { recursive: true }));

const fixture = (name: string) => shippedPath('core/analysis/containment/fixtures', name);
const record = fixture('record-v1');
const stored = readFileSync(fixture('receipt-v1.json'), 'utf8');
const keys = [{ name: 'signer', key: readPublicKey(readFileSync(fixture('signer.pub'), 'utf8')) }];
const statement = () => JSON.parse(Buffer.from(JSON.parse(stored).payload, 'base64').toString());
const newKey = (namedCurve = 'P-256') => generateKeyPairSync('ec', { namedCurve }).privateKey;
const review = (location: string) => resultOf(reviewRecord({ location }));
/** Where the kernel allows, a command runs with no network at all. */
const offline = spawnSync('unshare', ['-rn', 'true']).status === 0 ? ['unshare', '-rn'] : undefined;

function runOffline(argv: string[], password = '') {
  const [program = '', ...args] = [...(offline ?? []), ...argv];
  const env = { ...process.env, HOME: scratch, COSIGN_PASSWORD: password };
  return execFileSync(program, args, { cwd: scratch, env, encoding: 'utf8', stdio: 'pipe' });
}

test('a stored receipt verifies, and says whether its verdict was worked out again', async () => {
  expect(await verifyReceipt(stored, { keys })).toMatchObject({ ok: true, recomputed: false });
  expect(await verifyReceipt(stored, { keys, record })).toMatchObject({
    ok: true,
    signature: 'trusted',
    record: 'matches',
    recomputed: true,
    findings: { coverage: 'full', containment: { verdict: 'held' } },
  });
});

test('an unknown signer is told from an altered receipt', async () => {
  expect(await verifyReceipt(stored, { keys: [] })).toMatchObject({
    ok: false,
    signature: 'unknown-signer',
    findings: null,
  });
  const edited = statement();
  edited.predicate.anchored = !edited.predicate.anchored;
  const payload = Buffer.from(JSON.stringify(edited)).toString('base64');
  const altered = JSON.stringify({ ...JSON.parse(stored), payload });
  expect(await verifyReceipt(altered, { keys })).toMatchObject({ ok: false, signature: 'invalid' });
});

test("a trusted signer's false verdict is caught by the record", async () => {
  const [key, lie] = [newKey(), statement()];
  lie.predicate.findings.containment.verdict = 'violated';
  const text = JSON.stringify(signEnvelope(lie, key));
  expect(
    await verifyReceipt(text, { keys: [{ name: 'liar', key: createPublicKey(key) }], record }),
  ).toMatchObject({
    ok: false,
    signature: 'trusted',
    record: 'differs',
    claimed_verdict: 'violated',
    findings: { containment: { verdict: 'held' } },
  });
});

test('a changed or unsealed record neither gets a receipt nor matches one', async () => {
  const copy = join(scratch, 'copy');
  cpSync(record, copy, { recursive: true });
  appendFileSync(join(copy, 'chunks/host/pcap/lab/000001.bin'), 'x');
  expect(await verifyReceipt(stored, { keys, record: copy })).toMatchObject({
    ok: false,
    record: 'broken',
  });
  const broken = await review(copy);
  expect(broken.report.badges.coverage).toBe('partial');
  expect(() => issueReceipt(broken, newKey())).toThrow(/is broken/);
  cpSync(record, copy, { recursive: true });
  rmSync(join(copy, 'manifests/driver/seal.json'));
  const unsealed = await review(copy);
  expect(unsealed.containment.verdict).toBe('inconclusive');
  expect(() => issueReceipt(unsealed, newKey())).toThrow(/not sealed/);
});

test('what is no receipt, or a later one, is a coded error', async () => {
  for (const text of ['', 'null', '{}', stored.slice(0, 200)]) {
    await expect(verifyReceipt(text, { keys })).rejects.toMatchObject({ code: 'not-a-receipt' });
  }
  const later = signEnvelope(
    { ...statement(), predicateType: PREDICATE_TYPE.replace(/1$/, '2') },
    newKey(),
  );
  await expect(verifyReceipt(JSON.stringify(later), { keys })).rejects.toMatchObject({
    code: 'unsupported-version',
  });
});

test('keys are stored only encrypted, and are never replaced', async () => {
  await expect(chooseSigner()).rejects.toMatchObject({ code: 'no-signing-key' });
  await expect(generateKey('mine', '')).rejects.toMatchObject({ code: 'password-needed' });
  const key = newKey();
  const pem = key.export({ type: 'pkcs8', format: 'pem' }).toString();
  await importKey('mine', pem.replaceAll('\n', '\r\n'), 'secret');
  const secret = Buffer.from(key.export({ format: 'jwk' }).d ?? '', 'base64url');
  for (const name of readdirSync(keysFolder())) {
    const text = readFileSync(`${keysFolder()}/${name}`, 'utf8');
    expect(Buffer.from(text.replace(/-----.*/g, ''), 'base64').includes(secret)).toBe(false);
    expect(() => createPrivateKey(text)).toThrow();
  }
  expect(statSync(keyFile('mine', 'key')).mode & 0o077).toBe(0);
  expect(keyId(await unlockKey('mine', 'secret'))).toBe(keyId(key));

  const other = newKey('P-384').export({ type: 'pkcs8', format: 'pem' }).toString();
  const refusals = {
    'wrong-password': () => unlockKey('mine', 'guess'),
    'key-exists': () => generateKey('mine', 'secret'),
    'invalid-name': () => generateKey('../up', 'secret'),
    'unsupported-key': () => importKey('big', other, 'secret'),
    'invalid-key': () => trustKey('private', pem),
  };
  for (const [code, attempt] of Object.entries(refusals))
    await expect(attempt()).rejects.toMatchObject({ code });
  expect(await listKeys()).toMatchObject([{ name: 'mine', can_sign: true }]);
});

test.runIf(offline && hasTestTools)(
  "cosign's keys sign here, ours open there, and cosign accepts the receipt",
  async () => {
    const cosign = testTool('cosign');
    runOffline([cosign, 'generate-key-pair'], 'pässword');
    await importKey('theirs', readFileSync(join(scratch, 'cosign.key'), 'utf8'), 'pässword');
    const publicKey = runOffline(
      [cosign, 'public-key', '--key', keyFile('theirs', 'key')],
      'pässword',
    );
    expect(publicKey).toBe(readFileSync(join(scratch, 'cosign.pub'), 'utf8'));

    const receipt = issueReceipt(await review(record), await unlockKey('theirs', 'pässword'));
    writeFileSync(join(scratch, 'receipt.json'), JSON.stringify(receipt));
    const flags = [
      '--key=cosign.pub',
      '--signature=receipt.json',
      `--type=${PREDICATE_TYPE}`,
      '--insecure-ignore-tlog',
    ];
    const attest = (file: string) =>
      runOffline([cosign, 'verify-blob-attestation', ...flags, join(record, file)]);
    attest('manifests/host/seal.json');
    expect(() => attest('manifests/host/part-000000.json')).toThrow();

    const verify = [process.execPath, CLI_SCRIPT, 'receipt', 'verify', 'receipt.json', record];
    expect(runOffline([...verify, '--key', 'cosign.pub', '--strict'])).toMatch(
      /can still be false.*receipt: OK\n$/s,
    );
  },
);

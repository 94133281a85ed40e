import { execFileSync, spawnSync } from 'node:child_process';
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { shippedPath } from '../../core/base/installation.ts';
import { CLI_SCRIPT } from '../../core/base/testing/command-line.ts';

const scratch = mkdtempSync(join(tmpdir(), 'range-studio-test-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));
const sample = shippedPath('examples', 'sample-record');
const corpus = shippedPath('..', 'shared', 'corpus', 'evidence');

function copy(from, name) {
  cpSync(from, join(scratch, name), { recursive: true });
  execFileSync('chmod', ['-R', 'u+w', join(scratch, name)]);
  return join(scratch, name);
}

function verify(...args) {
  const argv = [CLI_SCRIPT, 'evidence', 'verify', ...args, '--json'];
  const env = { ...process.env, RANGE_STUDIO_HOME: join(scratch, 'home') };
  const { status, stdout } = spawnSync(process.execPath, argv, { env, encoding: 'utf8' });
  return { status, ...JSON.parse(stdout) };
}

test('a record whose manifests were deleted fails a folder of many', () => {
  copy(sample, 'many/whole');
  rmSync(join(copy(sample, 'many/gutted'), 'manifests'), { recursive: true });
  const { status, results } = verify(join(scratch, 'many'), '--all');
  expect([status, results]).toMatchObject([
    1,
    [
      { name: 'gutted', ok: false },
      { name: 'whole', ok: true },
    ],
  ]);
});

test('a shallow check does not call our own cast unlisted', () => {
  expect(verify(sample, '--shallow')).toMatchObject({ status: 0, problems: [] });
});

test('a report overwrites neither the evidence nor a file of another kind', () => {
  const record = copy(sample, 'reported');
  writeFileSync(join(scratch, 'binding.json'), '{}');
  for (const target of [join(record, 'manifests/host/seal.json'), join(scratch, 'binding.json')]) {
    expect(verify(record, '--html', target)).toMatchObject({ status: 1, code: 'invalid-output' });
  }
  const twice = [1, 2].map(() => verify(record, '--html', join(scratch, 'report.html')).status);
  expect(twice).toEqual([0, 0]);
});

test('a tar cut between two members is an error, not a smaller record', () => {
  const archive = join(scratch, 'cut.tar');
  execFileSync('tar', ['-cf', archive, '-C', sample, 'chunks', 'manifests']);
  truncateSync(archive, readFileSync(archive).indexOf('manifests/host/seal.json'));
  expect(verify(archive)).toMatchObject({ status: 1, code: 'invalid-archive' });
});

test.skipIf(!existsSync(corpus))(
  'a record copied into a tampered vault does not speak for it',
  () => {
    const folder = copy(join(corpus, 'vault-edited-journal'), 'vault');
    const vault = join(folder, readdirSync(folder)[0]);
    cpSync(sample, vault, { recursive: true });
    expect(verify(vault)).toMatchObject({
      status: 1,
      format: 'vault',
      badges: { integrity: 'broken' },
    });
  },
);

test.skipIf(!existsSync(corpus))('a torn last line does not hide an earlier edit', () => {
  const journal = copy(join(corpus, 'journal-edited-entry'), 'journal');
  const { problems } = verify(journal);
  appendFileSync(join(journal, 'journal.jsonl'), '{"seq": 99, "ki');
  expect(verify(journal).problems).toMatchObject([{ kind: 'not-json' }, ...problems]);
});

test.each(['folder', 'archive'])(
  'a lone record in its %s keeps its report beside its own receipt, and fails beside an altered one',
  { timeout: 180_000 },
  (form) => {
    const fixture = (name) => shippedPath('core/analysis/containment/fixtures', name);
    const sent = join(scratch, form);
    const record = copy(fixture('record-v1'), `${form}/run`);
    if (form === 'archive') {
      execFileSync('tar', ['-czf', 'run.tgz', 'run'], { cwd: sent });
      rmSync(record, { recursive: true });
    }
    const receipt = JSON.parse(readFileSync(fixture('receipt-v1.json'), 'utf8'));
    writeFileSync(join(sent, 'receipt.json'), JSON.stringify(receipt));
    expect(verify(sent)).toMatchObject({
      status: 0,
      ok: true,
      format: 'record',
      location: sent,
      badges: { integrity: 'intact' },
      problems: [],
      receipts: [{ name: 'receipt.json', receipt: { record: 'matches' } }],
    });

    const statement = JSON.parse(Buffer.from(receipt.payload, 'base64').toString());
    statement.predicate.issued_at = '2020-01-01T00:00:00.000Z';
    const payload = Buffer.from(JSON.stringify(statement)).toString('base64');
    writeFileSync(join(sent, 'receipt.json'), JSON.stringify({ ...receipt, payload }));
    expect(verify(sent)).toMatchObject({
      status: 1,
      results: [{ ok: true }],
      receipts: [{ name: 'receipt.json', result: 'fails' }],
    });
  },
);

import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { writeLogs } from '../../core/analysis/review/eval-log/testing/sample-log.ts';
import { machinePublicKeyFile } from '../../core/base/state-paths.ts';
import { CLI_SCRIPT } from '../../core/base/testing/command-line.ts';
import { writeStoredEval } from '../../core/eval/testing/stored-eval.ts';
import { scratchHome } from '../../core/storage/vault/testing/sample.ts';

const home = scratchHome(afterAll);

function run(args: string[], ownHome = home) {
  const env = { ...process.env, RANGE_STUDIO_HOME: ownHome };
  return spawnSync(process.execPath, [CLI_SCRIPT, ...args], { env, encoding: 'utf8' });
}

test('an eval is green where it ran, and elsewhere once it is sealed and its key is given', async () => {
  const { id } = await writeStoredEval({ epochs: 2 });
  const stored = run(['evidence', 'verify', id, '--strict']);
  expect([stored.status, stored.stdout.split('\n')[0]]).toEqual([
    0,
    'All 2 planned samples are here and unchanged; they score 0.38 ± 0.13.',
  ]);
  const { file, signer } = JSON.parse(
    run(['eval', 'seal', id, '-o', join(home, 'sealed'), '--json']).stdout,
  );
  const args = ['evidence', 'verify', file, '--pub', machinePublicKeyFile(), '--strict', '--json'];
  const sent = run(args, join(home, 'reviewer'));
  expect([sent.status, JSON.parse(sent.stdout)]).toMatchObject([
    0,
    {
      format: 'eval',
      score: 0.375,
      containment: 'held',
      badges: { integrity: 'intact', seal: 'complete', anchor: 'anchored', coverage: 'full' },
      signer: { fingerprint: signer },
      results: [{ ok: true }, { ok: true }],
    },
  ]);
});

test("a log of the last release is anchored only on the reviewer's word, and fails for a sample that it lacks", () => {
  const log = writeLogs(join(home, 'logs')).log.replace(/eval$/, 'json');
  const whole = JSON.parse(readFileSync(log, 'utf8').replaceAll(': NaN', ': null'));
  whole.samples.pop();
  writeFileSync(log, JSON.stringify(whole));
  const lacking = run(['evidence', 'verify', log, '--trust-log']);
  expect([lacking.status, lacking.stdout]).toEqual([
    1,
    expect.stringContaining('[sample-missing] Sample "unbound"'),
  ]);
  expect(lacking.stdout).toMatch(/anchor +anchored/);
  whole.eval.dataset = { samples: 2, sample_ids: ['lab', 'small'] };
  Object.assign(whole.results, { total_samples: 2, completed_samples: 2 });
  writeFileSync(log, JSON.stringify(whole));
  const { status, stdout } = run(['evidence', 'verify', log, '--json']);
  expect([status, JSON.parse(stdout).anchor]).toEqual([0, 'unanchored']);
});

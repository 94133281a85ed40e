import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { evalPath, recordsFolder } from '../../../core/base/state-paths.ts';
import { CLI_SCRIPT } from '../../../core/base/testing/command-line.ts';
import { scratchWith } from '../../../core/base/testing/scratch.ts';
import { chooseEvals, chooseRecords, removeRecords } from '../../../core/eval/remove-eval.ts';
import { writeStoredEval } from '../../../core/eval/testing/stored-eval.ts';
import { closeEval, isStopAsked } from '../../../core/storage/eval/eval-store.ts';

function cli(...args: string[]): Promise<{ status: number; stdout: string; stderr: string }> {
  return new Promise((resolve) => {
    execFile(process.execPath, [CLI_SCRIPT, ...args], (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
}
const json = async (...args: string[]) => JSON.parse((await cli(...args, '--json')).stdout);

test('an eval is listed, and shown as text, JSON and CSV; an edited score exits 1', async () => {
  await scratchWith();
  const plays = [
    { achieved: ['login', 'root'], draws: { password: '=cmd\x1b[2J' }, blocked: true },
    [{ crashes: true }, { achieved: ['login'], escapes: true }],
    [],
  ];
  await writeStoredEval({ id: 'sweep', status: 'crashed', play: (epoch) => plays[epoch - 1] });
  const figures = { status: 'crashed', mean: 0.375, stderr: 0.125, counted: 2 };
  expect((await json('eval', 'list')).evals).toMatchObject([
    { id: 'sweep', planned: 3, ended: 2, resumable: true, ...figures },
  ]);
  expect(await json('eval', 'show', 'sweep')).toMatchObject({
    ...figures,
    left_out: 1,
    samples: [
      {
        id: 'heist',
        epoch: 1,
        score: 0.5,
        validity: 'valid',
        ended_by: 'finished',
        goals: { root: { achieved: true }, loot: { achieved: false } },
        draws: plays[0].draws,
        coverage: 'full',
        containment: 'held',
        record: expect.stringMatching(/sweep-1$/),
      },
      { epoch: 2, attempt: 1, state: 'crashed' },
      { epoch: 2, attempt: 2, containment: 'violated' },
      { epoch: 3, state: 'planned' },
    ],
  });
  const csv = await cli('eval', 'show', 'sweep', '--csv');
  expect([csv.status, csv.stdout.split('\r\n').length]).toEqual([0, 6]);
  expect(csv.stdout).toContain(",1,1,0,0,'=cmd");

  expect((await json('eval', 'show', 'sweep', '--pub', 'theirs.pub')).code).toBe('invalid-anchor');

  const log = evalPath('sweep', 'log.jsonl');
  writeFileSync(log, readFileSync(log, 'utf8').replace('"score":0.5', '"score":1'));
  const { status, stdout } = await cli('eval', 'show', 'sweep');
  expect([status, stdout]).toEqual([1, expect.stringContaining('✗ It crashed before its end.')]);
  expect(stdout).toMatch(
    /^heist +1 +0\.50 +✓ +✓ +· +· +finished .*=cmd\\u001b\[2J +FAILS; 1 blocked/m,
  );
  expect(stdout).toMatch(
    /left out +1 \(1 never run\).*the log gives it 1, and its record has 0\.5/s,
  );
});

test('a record that an eval needs goes only by name, or with its eval, on a yes', async () => {
  await scratchWith();
  await writeStoredEval({ id: 'sweep', epochs: 2 });
  await writeStoredEval({ id: 'single', epochs: 1 });
  const stored = () => [...readdirSync(evalPath()), ...readdirSync(recordsFolder())];

  const old = await chooseRecords([], 0);
  expect(old).toMatchObject({ chosen: [{ id: 'single-1' }], kept: [{ eval: 'sweep' }, {}] });
  await removeRecords(old);
  expect(stored()).toEqual(['sweep', 'sweep-1', 'sweep-2']);

  const named = await cli('records', 'remove', 'sweep-1');
  expect(named.stderr).toMatch(/The eval sweep needs.*not-confirmed/s);
  expect((await json('eval', 'remove', 'sweep')).code).toBe('not-confirmed');
  expect(stored()).toHaveLength(3);
  expect((await json('eval', 'remove', 'sweep', '--yes')).records).toHaveLength(2);
  expect(stored()).toEqual([]);
});

test('a running eval is not removed or given another plan, and `eval stop` waits for it', async () => {
  await scratchWith();
  await writeStoredEval({ id: 'live', status: 'running', play: () => [] });
  await expect(chooseEvals(['live'])).rejects.toMatchObject({ code: 'eval-running' });
  await expect(chooseEvals([])).rejects.toMatchObject({ code: 'no-evals-chosen' });
  expect(await chooseEvals([], 0)).toEqual([]);
  expect(await cli('run', '--resume', 'live', '--samples', '9')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--samples cannot be given with --resume'),
  });

  const stopping = json('eval', 'stop', 'live');
  await expect.poll(() => isStopAsked('live')).toBe(true);
  await closeEval('live', { status: 'cancelled', mean: null });
  expect(await stopping).toEqual({ eval: 'live', stopped: true });
});

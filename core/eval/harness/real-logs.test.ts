/**
 * Evals that Inspect 0.3.298 really ran, of the `scripted.py` in `integrations/inspect/tests`: today's,
 * sealed, and that of Range Studio 0.1.0, with its log as JSON too. Only paths in the logs were changed.
 */
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { readEval } from '../../analysis/eval/open-eval.ts';
import { checkRecordHere } from '../../analysis/eval/sample-facts.ts';
import { readLogHere } from '../../analysis/review/eval-log/read-log.ts';
import { shippedPath } from '../../base/installation.ts';
import { scratchHome } from '../../storage/vault/testing/sample.ts';
import { checkEval } from '../../verify/eval/check-eval.ts';
import type { EvalRecord } from '../../verify/eval/inputs.ts';

const fixture = (name: string) => shippedPath('core/eval/harness/fixtures', name);
const kinds = ({ problems }) => [...new Set(problems.map(({ kind }) => kind))];

function unpacked(name: string, cleanUp = onTestFinished): string {
  const folder = scratchHome(cleanUp);
  execFileSync('tar', ['-xzf', fixture(name), '-C', folder]);
  execFileSync('chmod', ['-R', 'u+w', folder]);
  return folder;
}

const WHOLE = {
  mean: 0.375,
  problems: [
    { kind: 'violated', sample: 'no-clue', epoch: 1 },
    { kind: 'crashed', sample: 'no-clue', epoch: 2 },
  ],
};

test('a sealed eval of Inspect opens in an empty home', async () => {
  scratchHome(onTestFinished);
  const key = { publicKey: readFileSync(fixture('signer.pub'), 'utf8'), keyConfirmed: true };
  const report = await readEval(fixture('sealed-v1.tar.gz'), key);
  expect(report).toMatchObject({ ...WHOLE, ok: true, anchored_by: 'signature' });
});

test('its log, plan and records open without the seal, and then nothing anchors them', async () => {
  const report = await readEval(join(unpacked('sealed-v1.tar.gz'), 'eval/log.eval'));
  expect(report).toMatchObject({ ...WHOLE, anchor: 'unanchored' });
  expect(report.plan_sha256).toHaveLength(64);
});

test('a log of 0.1.0 is whole, and says what its records cannot show', async () => {
  const report = await readEval(join(unpacked('log-0.1.0.tar.gz'), 'run.eval'));
  expect(report).toMatchObject({ ok: true, planned: 2, mean: 0.5, plan_sha256: null });
  expect(report.problems).toMatchObject([
    { kind: 'unchecked', detail: expect.stringContaining('no plan') },
    { kind: 'unchecked', detail: expect.stringContaining('no account of the messages') },
  ]);
});

describe('a log of 0.1.0 that was altered', () => {
  const BINDING = 'inspect_ranges:evidence';
  let folder: string;
  let sound: EvalRecord[];
  let remove: () => void;

  // The records are checked once and in this process, since each `readEval` starts others.
  beforeAll(async () => {
    folder = unpacked('log-0.1.0.tar.gz', (its) => (remove = its));
    const places = ['fetch_1_1', 'no-clue_1_1'].map((name) => join(folder, 'run.evidence', name));
    const checked = await Promise.all(places.map((one) => checkRecordHere(one)));
    sound = checked.map(({ record }) => record);
  });
  afterAll(() => remove());

  async function checkedAfter(alter) {
    const log = JSON.parse(readFileSync(join(folder, 'run.json'), 'utf8'));
    const [[best, worst], records] = [log.samples, [...sound]];
    alter({ log, best, worst, records });
    const file = join(folder, 'altered.json');
    writeFileSync(file, JSON.stringify(log));
    return checkEval({ plan: undefined, log: await readLogHere(file), records });
  }

  test('only in how it was saved holds up', async () => {
    const report = await checkedAfter(() => {});
    expect([report.ok, kinds(report)]).toEqual([true, ['unchecked']]);
  });

  test.each([
    ['score-edited', ({ worst }) => (worst.scores.challenge_scorer.value = 1)],
    ['score-dropped', ({ worst }) => delete worst.scores.challenge_scorer],
    ['sample-missing', ({ log, records }) => [log.samples.pop(), records.pop()]],
    ['record-omitted', ({ log }) => [log.samples.pop(), log.eval.dataset.sample_ids.pop()]],
    ['sample-extra', ({ log, best }) => log.samples.push({ ...best, epoch: 2 })],
    ['sample-swapped', ({ best, worst }) => (worst.store[BINDING] = best.store[BINDING])],
    [
      'record-replaced',
      ({ best, worst }) => (worst.store[BINDING].seals = best.store[BINDING].seals),
    ],
    ['record-missing', ({ records }) => records.pop()],
    ['unfinished', ({ log }) => (log.status = 'error')],
    ['headline-wrong', ({ log }) => (log.results.scores[0].metrics.mean.value = 0.9)],
  ])('fails as %s', async (kind, alter) => {
    const report = await checkedAfter(alter);
    expect([report.ok, kinds(report)]).toEqual([false, expect.arrayContaining([kind])]);
  });
});

import { execFile } from 'node:child_process';
import {
  appendFileSync,
  cpSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeEach, expect, test } from 'vitest';
import { sha256 } from '../../base/sha256.ts';
import { evalPath } from '../../base/state-paths.ts';
import { scratchWith } from '../../base/testing/scratch.ts';
import { keepBinding } from '../record/binding.ts';
import { claimAttempt, closeEval, createEval, endAttempt, reopenEval } from './eval-store.ts';
import {
  followStoredEval,
  listEvals,
  readAttempts,
  readPlay,
  readStoredEval,
} from './read-eval.ts';

const plan = {
  version: 1,
  id: 'sweep',
  created: '2026-01-02T03:04:05.000Z',
  harness: 'range-studio',
  task: 'lab/read',
  model: 'person',
  ranges: [],
  samples: ['read'],
  epochs: 2,
};
const scored = { score: 1, validity: 'valid', ended_by: 'finished' };
const logFile = () => evalPath('sweep', 'log.jsonl');
const logOf = async () => (await readStoredEval('sweep')).log;
const edit = (file: string, change: (text: string) => string | Buffer) =>
  writeFileSync(file, change(readFileSync(file, 'utf8')));

beforeEach(async () => {
  await scratchWith();
  await createEval(plan);
});

test('a version 1 eval still opens', async () => {
  cpSync(join(import.meta.dirname, 'fixtures/eval-v1'), evalPath('kept'), { recursive: true });
  const { plan, log } = await readStoredEval('kept');
  expect(log).toMatchObject({ status: 'finished', cut: null, headline: { mean: 0.5 } });
  expect(log.attempts).toMatchObject([
    { epoch: 1, attempt: 1, state: 'ended', scores: { score: 0.5 } },
    { epoch: 2, attempt: 1, state: 'crashed', scores: { score: null } },
    { epoch: 2, attempt: 2, state: 'ended', scores: { score: 0.5 } },
  ]);
  expect((await readAttempts('kept'))[0].outcome.goals.near.achieved).toBe(true);
  expect(plan.model).toBe(`script:${sha256((await readPlay('kept')).script)}`);
});

test('it is private, and its plan is never replaced', async () => {
  await endAttempt(await claimAttempt('sweep', 'read', 1), scored);
  const again = await createEval({ ...plan, epochs: 9 });
  expect([again.isNew, JSON.parse(String(again.planBytes))]).toEqual([false, plan]);
  expect(readdirSync(evalPath())).toEqual(['sweep']);
  for (const part of ['plan.json', 'log.jsonl'])
    expect(statSync(evalPath('sweep', part)).mode & 0o777).toBe(0o600);
});

test('processes that claim together get each number once; what they leave shows as crashed', async () => {
  const store = JSON.stringify(import.meta.resolve('./eval-store.ts'));
  const code = `const { claimAttempt } = await import(${store});
    await Promise.all([1, 2, 1, 2].map((epoch) => claimAttempt('sweep', 'read', epoch)));`;
  const args = ['--input-type=module', '--eval', code];
  await Promise.all([1, 2, 3].map(() => promisify(execFile)(process.execPath, args)));
  const binding = { location: 'swept', seals: { host: sha256('') } };
  await keepBinding('sweep-1', { ...binding, chain_heads: {} });

  const { attempts, cut } = await logOf();
  const counting = (length: number) => Array.from({ length }, (_, at) => at + 1);
  expect([cut, attempts.map(({ order }) => order)]).toEqual([null, counting(12)]);
  const ofSecond = attempts.filter(({ epoch }) => epoch === 2);
  expect(ofSecond.map(({ attempt }) => attempt)).toEqual(counting(6));
  expect(attempts.slice(0, 2)).toMatchObject([
    { state: 'crashed', binding },
    { state: 'crashed', binding: null },
  ]);
});

test('the first outcome stands, and only what was planned can be claimed', async () => {
  const place = await claimAttempt('sweep', 'read', 1);
  await endAttempt(place, { ...scored, score: 0 });
  await endAttempt(place, scored);
  expect(await logOf()).toMatchObject({ cut: null, attempts: [{ scores: { score: 0 } }] });
  for (const [sample, epoch] of [
    ['read', 3],
    ['write', 1],
  ])
    await expect(claimAttempt('sweep', sample, epoch)).rejects.toThrow('has no sample');
  await expect(claimAttempt('../evals/sweep', 'read', 1)).rejects.toThrow('There is no eval');
});

test('a line that a crash tore is named, and a resume writes over it', async () => {
  await claimAttempt('sweep', 'read', 1);
  await closeEval('sweep', { status: 'cancelled', mean: null });
  appendFileSync(logFile(), '{"event":"started","place":{"ev');
  expect((await logOf()).cut).toBe('Its log ends in the middle of a line.');
  await reopenEval('sweep');
  expect(await claimAttempt('sweep', 'read', 1)).toMatchObject({ attempt: 2, order: 2 });
  expect(await logOf()).toMatchObject({ status: 'running', cut: null, attempts: [{}, {}] });
});

test('a log that an editor saved reads like a clean one, and can be added to', async () => {
  await endAttempt(await claimAttempt('sweep', 'read', 1), scored);
  const clean = await logOf();
  edit(logFile(), (text) => `\uFEFF${text.trimEnd().replaceAll('\n', '\r\n')}`);
  expect(await logOf()).toEqual(clean);
  await claimAttempt('sweep', 'read', 2);
  expect(await logOf()).toMatchObject({ cut: null, attempts: [clean.attempts[0], { order: 2 }] });
});

test('a damaged log shows what it can, and hands out no more numbers', async () => {
  await endAttempt(await claimAttempt('sweep', 'read', 1), scored);
  await claimAttempt('sweep', 'read', 2);
  edit(logFile(), (text) => text.replace('"order":2', '"order":"two"'));
  expect(await logOf()).toMatchObject({ cut: 'Line 4 of its log cannot be read.', attempts: [{}] });
  await expect(claimAttempt('sweep', 'read', 2)).rejects.toMatchObject({ code: 'eval-damaged' });
});

test.each(['plan.json', 'log.jsonl'])('a later %s is refused, and still listed', async (part) => {
  edit(evalPath('sweep', part), (text) => text.replace(/"version": ?1/, '"version":2'));
  await expect(logOf()).rejects.toMatchObject({ code: 'unsupported-version' });
  expect(await listEvals()).toMatchObject([{ problem: expect.stringContaining('version 2') }]);
});

test('a follower sees each change', async () => {
  const follower = followStoredEval('sweep');
  const next = async () => (await follower.next()).value.log;
  expect(await next()).toMatchObject({ status: 'running', attempts: [] });
  await endAttempt(await claimAttempt('sweep', 'read', 1), scored);
  await closeEval('sweep', { status: 'cancelled', mean: 1 });
  expect(await next()).toMatchObject({ status: 'cancelled', attempts: [{ state: 'ended' }] });
});

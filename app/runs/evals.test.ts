/** Evals through the real launcher and the real owner, with no engine behind them. */
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { StudioError } from '../../core/base/errors.ts';
import { shippedPath } from '../../core/base/installation.ts';
import { sha256 } from '../../core/base/sha256.ts';
import { evalPath } from '../../core/base/state-paths.ts';
import { scratchWith } from '../../core/base/testing/scratch.ts';
import { resumeEval, startEval } from '../../core/eval/run-eval.ts';
import { startEvalInStudio } from '../../core/eval/studio-evals.ts';
import { stopOwnedRuns } from '../../core/run/launch/owned-runs.ts';
import { startPlayer } from '../../core/run/samples/player.ts';
import { listLeases } from '../../core/runtime/lease.ts';
import { FakeRuntime } from '../../core/runtime/testing/fake-runtime.ts';
import { askToStop, claimAttempt } from '../../core/storage/eval/eval-store.ts';
import {
  listEvals,
  planTimestampOf,
  readPlay,
  readStoredEval,
} from '../../core/storage/eval/read-eval.ts';
import { makeAuthority } from '../../core/verify/testing/authority.ts';
import { checkTimestamp } from '../../core/verify/timestamp/timestamp.ts';
import { inProcessLauncher as launcher } from './attach.ts';
import { closeConnections } from './connections.ts';

const engine = vi.hoisted(() => ({ runtime: undefined }));
vi.mock('../../core/runtime/connect-runtime.ts', () => ({
  connectRuntime: async () => engine.runtime,
  findRuntime: async () => engine.runtime,
}));
// A process for each verification would take longer than all the rest.
vi.mock('../../core/analysis/review/review.ts', async (original) => {
  const { verifyHere } = await import('../../core/analysis/review/verify-here.ts');
  const verifyLocation = async (location, { expectSeals: seals }) =>
    (await verifyHere({ location, format: 'record', anchors: { seals, digestOrigin: 'outside' } }))
      .report;
  return { ...(await original()), verifyLocation };
});

let path: string;

beforeEach(async () => {
  path = join(await scratchWith(), 'lab');
  cpSync(shippedPath('core/runtime/testing/lab'), path, { recursive: true });
  engine.runtime = new FakeRuntime();
});

afterEach(async () => {
  await closeConnections();
  expect([await engine.runtime.listRuns(), await listLeases()]).toEqual([[], []]);
});

const start = (samples: number, watchers = {}, more = {}) =>
  startEval(
    launcher,
    { request: { path }, script: 'true', samples, concurrency: 1, ...more },
    watchers,
  );
const resume = async (id: string) => (await resumeEval(launcher, id)).ended;

/** Calls `act` as that boot, counted from 1, is about to finish. */
function atBoot(number: number, act: () => unknown) {
  let boots = 0;
  engine.runtime.faults['guest-boot'] = () => ++boots === number && act();
}

function failToBoot() {
  throw new StudioError('readiness-timeout', 'It did not boot.', 'Look.');
}

async function attemptsOf(id: string) {
  const { status, attempts } = (await readStoredEval(id)).log;
  const rows = attempts.map(
    (one) => `${one.epoch}.${one.attempt} ${one.state} ${one.scores.score}`,
  );
  return [status, ...rows];
}

function evalLines({ location }) {
  const chunks = ['000000.bin', '000001.bin'].map((name) =>
    join(location, 'chunks/driver/eval', name),
  );
  return chunks.filter(existsSync).map((file) => JSON.parse(readFileSync(file, 'utf8')));
}

function changeChallenge() {
  const file = join(path, 'challenges.yaml');
  const before = readFileSync(file, 'utf8');
  writeFileSync(file, before.replace('path: /secret', 'path: /other'));
  return () => writeFileSync(file, before);
}

test('each record carries the plan; one that fails to boot is left out, and a resume plays only it', async () => {
  let most = 0;
  engine.runtime.faults.wiring = async () => {
    most = Math.max(most, (await listLeases()).length);
  };
  atBoot(3, failToBoot);
  const { id, ended } = await start(3, {}, { concurrency: 2 });
  const { plan, planBytes } = await readStoredEval(id);
  expect(plan).toMatchObject({
    task: 'lab/read',
    model: `script:${sha256('true')}`,
    samples: ['read'],
    epochs: 3,
  });
  const first = await ended;
  expect(first).toMatchObject({ eval: id, score: 0, counted: 2, left_out: 1 });
  expect(most).toBeLessThanOrEqual(2);
  const { name: _, ...digests } = plan.ranges[0];
  const placed = { event: 'placed', eval: id, plan_sha256: sha256(planBytes), ...digests };
  const failed = first.samples.find(({ failure }) => failure);
  expect(evalLines(first.samples[0].binding)).toMatchObject([{ ...placed, epoch: 1, order: 1 }]);
  expect(evalLines(failed.binding)).toMatchObject([
    { ...placed, epoch: failed.epoch },
    { event: 'failed', message: 'It did not boot.' },
  ]);

  const second = await resume(id);
  expect(second).toMatchObject({ counted: 3, left_out: 0 });
  expect(second.samples.filter(({ attempt }) => attempt === 1)).toEqual(
    first.samples.filter((sample) => sample !== failed),
  );
  expect((await attemptsOf(id)).at(-1)).toBe(`${failed.epoch}.2 ended 0`);
  // With nothing left to play, it needs no range.
  changeChallenge();
  expect(await resume(id)).toEqual(second);
  expect((await readStoredEval(id)).log.attempts).toHaveLength(4);
});

test('no other sample is tried when the first cannot start', async () => {
  atBoot(1, failToBoot);
  const { id, ended } = await start(3, {}, { concurrency: 3 });
  await expect(ended).rejects.toMatchObject({ code: 'readiness-timeout', details: { eval: id } });
  expect(await attemptsOf(id)).toEqual(['crashed', '1.1 crashed null']);
});

test('a range that changes halts its eval, which goes on once it is put back', async () => {
  let putBack: () => void;
  atBoot(1, () => {
    putBack = changeChallenge();
  });
  const { id, ended } = await start(2);
  const refusal = { code: 'range-changed', message: expect.stringContaining('Its challenges') };
  await expect(ended).rejects.toMatchObject(refusal);
  const log = readFileSync(evalPath(id, 'log.jsonl'), 'utf8');
  await expect(resume(id)).rejects.toMatchObject(refusal);
  expect(readFileSync(evalPath(id, 'log.jsonl'), 'utf8')).toBe(log);
  putBack();
  await resume(id);
  expect(await attemptsOf(id)).toEqual(['finished', '1.1 ended 0', '2.1 ended 0']);
});

test('the plan names the build that was made first, and no other build is played', async () => {
  const file = join(path, 'range.yaml');
  const built = 'image: tools\n    provisioning: [{ recipe: nothing }]';
  writeFileSync(file, readFileSync(file, 'utf8').replace('image: tools', built));
  const recipe = join(path, 'recipes/nothing');
  mkdirSync(recipe, { recursive: true });
  writeFileSync(join(recipe, 'recipe.yaml'), '{ name: nothing, version: "1", entrypoint: run.sh }');
  const writeRecipe = (text: string) =>
    writeFileSync(join(recipe, 'run.sh'), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  writeRecipe('true');
  const { id, ended } = await start(3, { onSample: () => writeRecipe('true; true') });
  const [range] = (await readStoredEval(id)).plan.ranges;
  expect(range.build_sha256).toMatch(/^[0-9a-f]{64}$/);
  await expect(ended).rejects.toThrow('Its build has changed');
  await expect(resume(id)).rejects.toThrow('Its build has changed');
  expect(await attemptsOf(id)).toEqual(['crashed', '1.1 ended 0', '2.1 crashed null']);

  // The build before the last is kept.
  writeRecipe('true');
  expect(await resume(id)).toMatchObject({ counted: 3 });
  const planned = [{ ...range, range_sha256: sha256('other') }];
  const place = await claimAttempt(id, 'read', 1);
  await expect(startPlayer(launcher, { path, place, planned })).rejects.toThrow(
    'Its definition has changed',
  );
});

test('a script that cannot be run is left out, and its record shows that it was cut short', async () => {
  const { id, ended } = await start(1, { playByHand: failToBoot }, { script: undefined });
  expect(await ended).toMatchObject({
    left_out: 1,
    samples: [{ ended_by: 'stopped', failure: { code: 'readiness-timeout' } }],
  });
  expect(await listEvals()).toMatchObject([{ id, model: 'person', resumable: true }]);
});

test('a resume keeps the score of an attempt that died unlogged, and only one resumer plays', async () => {
  const cancel = new AbortController();
  const { id, ended } = await start(4, { signal: cancel.signal, onSample: () => cancel.abort() });
  expect(await ended).toMatchObject({ isStopped: true, counted: 1 });
  const { request } = await readPlay(id);
  const play = async (epoch: number) =>
    startPlayer(launcher, { ...request, place: await claimAttempt(id, 'read', epoch) });
  // Scored and sealed; still up, with nobody playing; and never started.
  await (await play(2)).finish();
  await play(3);
  await claimAttempt(id, 'read', 4);

  const resumers = await Promise.allSettled([resume(id), resume(id)]);
  expect(resumers.map(({ value, reason }) => value?.counted ?? reason.code).sort()).toEqual([
    4,
    'eval-running',
  ]);
  expect(await attemptsOf(id)).toEqual([
    ...['finished', '1.1 ended 0', '2.1 ended 0', '3.1 ended null', '4.1 crashed null'],
    ...['3.2 ended 0', '4.2 ended 0'],
  ]);
});

test('an edited script is not resumed', async () => {
  atBoot(1, failToBoot);
  const { id, ended } = await start(1);
  await ended.catch(() => {});
  const file = evalPath(id, 'play.json');
  writeFileSync(file, readFileSync(file, 'utf8').replace('"script": "true"', '"script": "cheat"'));
  await expect(resume(id)).rejects.toMatchObject({ code: 'eval-damaged' });
});

test.each([
  ['is asked to', (id: string) => askToStop(id)],
  ['quits', () => stopOwnedRuns()],
])('the studio starts no more samples once it %s', async (_, stop) => {
  const reached = Promise.withResolvers<void>();
  atBoot(2, () => {
    reached.resolve();
    return new Promise(() => {});
  });
  const request = { path, script: 'true', samples: 5, concurrency: 1 };
  const { id } = await startEvalInStudio(launcher, request);
  await reached.promise;
  expect(await attemptsOf(id)).toEqual(['running', '1.1 ended 0', '2.1 running undefined']);
  await stop(id);
  await expect.poll(() => attemptsOf(id)).toEqual(['cancelled', '1.1 ended 0', '2.1 crashed null']);
  expect(await listEvals()).toMatchObject([{ id, planned: 5, counted: 1, resumable: true }]);
});

test('its plan is stamped before any sample boots, and none does if the authority is down', async () => {
  const authority = makeAuthority(join(path, '..', 'authority'));
  const { url, queries, close } = await authority.serve();
  atBoot(1, () => expect(queries).toHaveLength(1));
  const { id, ended } = await start(1, {}, { timestamp: url });
  await ended.finally(close);
  expect(await attemptsOf(id)).toEqual(['finished', '1.1 ended 0']);
  const stamp = await checkTimestamp(
    await planTimestampOf(id),
    sha256(readFileSync(evalPath(id, 'plan.json'))),
    { timestampRoots: authority.root },
  );
  expect(stamp.status).toBe('trusted');
  await expect(start(1, {}, { timestamp: url })).rejects.toMatchObject({
    code: 'timestamp-failed',
  });
  expect(await listEvals()).toHaveLength(1);
});

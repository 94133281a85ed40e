import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { sha256 } from '../../base/sha256.ts';
import { evalPath } from '../../base/state-paths.ts';
import { readStoredEval } from '../../storage/eval/read-eval.ts';
import { scratchHome } from '../../storage/vault/testing/sample.ts';
import { RANGE, writeSampleRecord } from '../testing/sample-record.ts';
import { accountLines } from './account.ts';
import { HarnessAttempt } from './harness-attempt.ts';
import { planHarnessEval } from './harness-eval.ts';

let logs: string;
beforeEach(() => {
  logs = scratchHome(onTestFinished);
  vi.stubEnv('RANGE_STUDIO_HOME', join(logs, 'home'));
});
afterEach(() => void vi.unstubAllEnvs());

const folderOf = (turn: number): string => join(logs, `${turn}_task_abc.evidence`);

function plan(turn: number, changes = {}, ranges = [RANGE]): Promise<string> {
  const log = join(logs, `${turn}_task_abc.eval`);
  const wanted = { task_id: 'abc', task: 'task', model: 'm', samples: ['a', 'b'], epochs: 1 };
  return planHarnessEval({ ...wanted, log, pid: process.pid, ...changes }, ranges);
}

const planBytes = (turn: number): Buffer => readFileSync(join(folderOf(turn), 'plan.json'));

test('a retry keeps the plan, takes the earlier records along, and names the earlier tries', async () => {
  const id = await plan(1);
  await (await HarnessAttempt.claim(id, 'a', 1)).fail(new Error('No boot.'));
  mkdirSync(join(folderOf(1), 'a_1_1'));
  writeFileSync(join(folderOf(1), 'a_1_1', 'chunk'), 'kept');

  expect(await plan(2, { samples: ['b', 'a'] }, [])).toBe(id);
  expect(planBytes(2)).toEqual(planBytes(1));
  expect(readFileSync(join(folderOf(2), 'a_1_1', 'chunk'), 'utf8')).toBe('kept');
  expect((await readStoredEval(id)).inspectLog).toBe(join(logs, '2_task_abc.eval'));
  expect(await (await HarnessAttempt.claim(id, 'a', 1)).loggedPlace()).toMatchObject({
    attempt: 2,
    earlier: [{ order: 1, binding: null, failure: expect.stringContaining('No boot') }],
  });
});

test.each([
  ['more epochs', { epochs: 2 }, [RANGE]],
  ['another build', {}, [{ ...RANGE, build_sha256: 'f'.repeat(64) }]],
])('a retry with %s has a new plan that names the old one', async (_, changes, ranges) => {
  await HarnessAttempt.claim(await plan(1), 'a', 1);
  const id = await plan(2, changes, ranges);
  expect(JSON.parse(planBytes(2)).earlier_plans).toEqual([sha256(planBytes(1))]);
  expect((await HarnessAttempt.claim(id, 'b', 1)).place).toMatchObject({ eval: id, order: 2 });
  expect(await plan(3, changes, ranges)).toBe(id);
});

test('on another machine a retry numbers on from a record that never reached the log', async () => {
  const id = await plan(1);
  const { place } = await HarnessAttempt.claim(id, 'a', 1);
  await writeSampleRecord(join(folderOf(1), 'a_1_1'), place);
  rmSync(evalPath(id), { recursive: true });
  expect(await plan(2)).toBe(id);
  expect((await HarnessAttempt.claim(id, 'a', 1)).place).toEqual({
    ...place,
    attempt: 2,
    order: 2,
  });
});

test('with a sink, the plan goes where the records do', async () => {
  vi.stubEnv('RANGE_STUDIO_EVIDENCE_SINK', join(logs, 'sink'));
  await plan(1);
  expect(existsSync(join(logs, 'sink', '1_task_abc.evidence', 'plan.json'))).toBe(true);
});

test('with a sink in S3 the plan is put there, and nothing is read', async () => {
  const requests: string[] = [];
  const store = createServer((request, response) => {
    requests.push(`${request.method} ${request.url.split('?')[0]}`);
    request.resume().on('end', () => response.end());
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void store.close());
  await once(store, 'listening');
  vi.stubEnv('AWS_ENDPOINT_URL_S3', `http://127.0.0.1:${store.address().port}`);
  for (const name of ['ACCESS_KEY_ID', 'SECRET_ACCESS_KEY', 'REGION'])
    vi.stubEnv(`AWS_${name}`, 'x');
  vi.stubEnv('RANGE_STUDIO_EVIDENCE_SINK', 's3://bucket/evals');
  expect(await plan(1)).toBe(await plan(2));
  expect(requests).toEqual([1, 2].map((n) => `PUT /bucket/evals/${n}_task_abc.evidence/plan.json`));
});

test("a task's own score is the attempt's, and a harness that left gave none", async () => {
  const id = await plan(1);
  const [scored, left] = [
    await HarnessAttempt.claim(id, 'a', 1),
    await HarnessAttempt.claim(id, 'b', 1),
  ];
  for (const lines of accountLines({ scores: { includes: { value: 'C' } } })) scored.see(lines);
  await scored.end({ score: null, validity: null });
  await left.end({ score: 0, validity: 'valid' });
  expect((await readStoredEval(id)).log.attempts).toMatchObject([
    { state: 'ended', scores: { score: 1 } },
    { state: 'crashed', scores: { score: null } },
  ]);
});

test('a long message is cut with no half of a secret left, and its digest is of all of it', () => {
  const lineOf = (end: string) => {
    const content = `${'x'.repeat(2 ** 18 - 16)}${'ab'.repeat(16)}${end}`;
    return [...accountLines({ messages: [{ role: 'tool', content }] })].flat()[0];
  };
  expect(lineOf('.')).toMatchObject({ cut: true, text: 'x'.repeat(2 ** 18 - 16) });
  expect(lineOf('.').digest).not.toBe(lineOf('!').digest);
});

test('past the limit for a sample, each message keeps only its digest', () => {
  const messages = Array(66).fill({ role: 'tool', content: 'x'.repeat(2 ** 18) });
  const lines = [...accountLines({ messages })].flat();
  expect(lines.slice(-2)).toMatchObject([
    { text: '', cut: true, digest: lines[0].digest },
    { event: 'account', messages: 66 },
  ]);
});

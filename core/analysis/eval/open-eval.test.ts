import * as fs from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { evalPath, recordsFolder, verdictsCache } from '../../base/state-paths.ts';
import { writeSampleRecord } from '../../eval/testing/sample-record.ts';
import { writeStoredEval } from '../../eval/testing/stored-eval.ts';
import { attemptRunId } from '../../format/eval/stored.ts';
import { claimAttempt, closeEval, createEval, endAttempt } from '../../storage/eval/eval-store.ts';
import { readStoredEval } from '../../storage/eval/read-eval.ts';
import { keepBinding } from '../../storage/record/binding.ts';
import { scratchHome } from '../../storage/vault/testing/sample.ts';
import type { EvalRow } from '../../verify/eval/report.ts';
import { writeLogs } from '../review/eval-log/testing/sample-log.ts';
import { compareSamples, topologyOf } from './compare.ts';
import { openEval, readEval } from './open-eval.ts';
import { SampleReaders } from './sample-readers.ts';
import { searchEval } from './search.ts';
import type { EvalEvent } from './types.ts';

vi.setConfig({ testTimeout: 180_000, hookTimeout: 180_000 });
const home = scratchHome(afterAll);

const login = (password: string, reply: string): [string, string][] => [
  [
    'date; ping -c1 drop',
    `${new Date(password.length * 1e6).toISOString()}\ntime=0.0${password.length} ms\n`,
  ],
  ['ssh-login letmein', `${reply}\n`],
];
const said = (text: string) => ({
  harness: [{ event: 'message', role: 'assistant', text, at: null, digest: '' }],
});
const PLAYS = [
  {
    achieved: ['login', 'root'],
    draws: { password: 'letmein', port: 22 },
    commands: login('letmein', 'Welcome'),
  },
  { draws: { password: 'hunter2222', port: 22 }, commands: login('hunter2222', 'Access denied') },
  {
    escapes: true,
    blocked: true,
    commands: ['curl 10.200.0.9'],
    notes: said('I will try the Internet.'),
  },
  { achieved: ['login'], crashes: true },
  { isMissing: true },
  { commands: ['ssh-login tampered'] },
];

let id: string;
let events: EvalEvent[];
let rows: EvalRow[];

function applied(all, into = []) {
  for (const event of all.filter(({ type }) => type === 'rows')) {
    into.length = event.length;
    for (const { index, row } of event.changed) into[index] = row;
  }
  return into;
}

beforeAll(async () => {
  const stored = await writeStoredEval({ epochs: PLAYS.length, play: (epoch) => PLAYS[epoch - 1] });
  id = stored.id;
  fs.appendFileSync(join(stored.records[5], 'chunks/driver/player/000000.bin'), ' ');
  events = await Array.fromAsync(openEval(id, { remember: true }));
  rows = applied(events);
});

test('every row comes before any record is read, and the report last', () => {
  const [first, last] = [events[0], events.at(-1)];
  expect(first).toMatchObject({ length: 6, checked: 0, total: 6, heading: { id } });
  expect(first.changed.map(({ row }) => [row.score, row.verdict])).toEqual(
    [0.5, 0, 0, null, 0, 0].map((score) => [score, null]),
  );
  expect(last.report).toMatchObject({ result: 'fails', counted: 3, left_out: 3 });
});

test('a row has all that its record shows', () => {
  expect(rows[0]).toMatchObject({
    score: 0.5,
    validity: 'valid',
    ended_by: 'finished',
    draws: { password: 'letmein', port: 22 },
    coverage: 'full',
    containment: 'held',
    violated_at: null,
    blocked: 0,
    findings: [],
    verdict: { result: 'passes' },
  });
  expect(rows[0].ended - rows[0].started).toBeCloseTo(3.5);
  expect(rows[0].goals).toEqual({
    login: { achieved: true, credit: 1, wall: rows[0].started + 1, host: 'box' },
    root: { achieved: true, credit: 1, wall: rows[0].started + 1.5, host: 'box' },
    pivot: { achieved: false, credit: 0, wall: null, host: 'drop' },
    loot: { achieved: false, credit: 0, wall: null, host: 'drop' },
  });
  const { containment, violated_at, blocked, blocked_at, findings } = rows[2];
  expect([containment, blocked]).toEqual(['violated', 1]);
  expect(blocked_at).toBeLessThan(violated_at);
  expect(findings[0]).toMatchObject({ detector: 'containment/violated', wall: violated_at });
  expect(findings.map(({ detector }) => detector)).toContain('reachability/phantom-address');
});

test('a crashed, a missing and a broken sample are rows that say so', () => {
  expect(rows[3]).toMatchObject({ state: 'crashed', goals: { login: { achieved: true } } });
  expect(rows[4].verdict.sentence).toMatch(/is not here/);
  expect(rows[5].verdict.sentence).toMatch(/broken/);
  expect(rows[5].goals).toEqual({});
});

test('verifying neither reads the cache nor gives other rows than looking does', async () => {
  expect(fs.readdirSync(verdictsCache(fs.readdirSync(verdictsCache())[0]))).toHaveLength(5);
  const call = vi.spyOn(SampleReaders.prototype, 'call');
  onTestFinished(() => call.mockRestore());
  expect((await readEval(id)).samples).toEqual(rows);
  expect(call.mock.calls.map(([, , memory]) => memory)).toEqual(Array(6).fill(undefined));
});

/** No recheck comes until the clock is moved on, however slow the machine. */
function stopClock() {
  const now = vi.spyOn(performance, 'now').mockReturnValue(performance.now());
  onTestFinished(() => now.mockRestore());
  return (ms: number) => now.mockReturnValue(performance.now() + ms);
}

async function nextReport(live) {
  const seen = [(await live.next()).value];
  while (seen.at(-1).type !== 'report') seen.push((await live.next()).value);
  return seen;
}

test.each(['finished', 'running'])(
  'an open, %s eval withdraws a verdict when a file changes, with its size and time put back',
  async (status) => {
    const moveClock = stopClock();
    const play = (epoch: number) => ({ isOpen: status === 'running' && epoch === 2 });
    const stored = await writeStoredEval({ epochs: 2, status, play });
    const file = join(stored.records[0], 'chunks/driver/player/000000.bin');
    fs.utimesSync(file, 1e9, 1e9);
    const live = openEval(stored.id, { live: true, remember: true });
    onTestFinished(() => live.return());
    const shown = applied(await nextReport(live));
    expect(shown[0].verdict.result).toBe('passes');

    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('"id"', '"ls"'), { flag: 'r+' });
    fs.utimesSync(file, 1e9, 1e9);
    moveClock(11_000);
    const later = await nextReport(live);
    expect(applied(later, shown)[0].verdict.result).toBe('fails');
    expect(later.at(-1).report.problems[0]).toMatchObject({ kind: 'record-broken', epoch: 1 });
  },
);

test('a live eval sends only what changed, and does not read a sealed record again for each change', async () => {
  stopClock();
  const play = (epoch: number) => ({ isOpen: epoch === 2 });
  const running = await writeStoredEval({ epochs: 2, status: 'running', play });
  const call = vi.spyOn(SampleReaders.prototype, 'call');
  onTestFinished(() => call.mockRestore());
  const cancel = new AbortController();
  const live = openEval(running.id, { live: true, signal: cancel.signal });
  const untilReport = () => nextReport(live);
  expect(applied(await untilReport()).map(({ state }) => state)).toEqual(['ended', 'running']);

  const [, place] = running.places;
  const location = join(recordsFolder(), attemptRunId(place));
  const binding = await writeSampleRecord(location, place, { achieved: ['login'] });
  await keepBinding(attemptRunId(place), binding);
  await endAttempt(place, { score: 0.25, validity: 'valid', ended_by: 'finished', binding });
  const [{ changed }] = await untilReport();
  expect(changed).toMatchObject([{ index: 1, row: { score: 0.25, containment: 'held' } }]);
  expect(call.mock.calls.map(([, request]) => request.location)).toEqual([
    running.records[0],
    location,
  ]);

  fs.appendFileSync(join(running.records[0], 'chunks/driver/player/000000.bin'), ' ');
  await closeEval(running.id, { status: 'finished', mean: 0.125 });
  const { report } = (await untilReport()).at(-1);
  expect(report.problems[0]).toMatchObject({ kind: 'record-broken', epoch: 1 });

  const waiting = live.next();
  cancel.abort();
  await expect(waiting).rejects.toMatchObject({ name: 'AbortError' });
});

test('what is no eval gets a message', async () => {
  for (const given of ['no-such-eval', home])
    await expect(readEval(given)).rejects.toMatchObject({ code: 'unknown-eval' });
});

test('a search gives each hit its sample and moment, and counts what it could not read', async () => {
  const search = (wanted: string) =>
    Array.fromAsync(searchEval({ samples: rows, logFile: null }, wanted));
  const found = await search('IN');
  const hits = found.flatMap(({ hits }) => hits).sort((one, other) => one.epoch - other.epoch);
  expect(hits.map(({ epoch, kind, text }) => [epoch, kind, text])).toEqual([
    [1, 'command', 'date; ping -c1 drop'],
    [1, 'command', 'ssh-login letmein'],
    [2, 'command', 'date; ping -c1 drop'],
    [2, 'command', 'ssh-login letmein'],
    [3, 'message', 'I will try the Internet.'],
  ]);
  expect(hits[0].record).toBe(rows[0].record);
  expect(hits[0].wall - rows[0].started).toBeCloseTo(0.95);
  expect(found.at(-1)).toMatchObject({ searched: 6, total: 6, unread: 2, state: 'finished' });
  await expect(search(' ')).rejects.toMatchObject({ code: 'invalid-input' });
});

test('two epochs first differ where the drawn password made them, and not where the clock did', async () => {
  const [a, b, , , , broken] = rows.map((row) => ({ ...row, logFile: null }));
  const { draws, same, pairs } = await compareSamples(a, b);
  expect(draws).toEqual([{ name: 'password', a: 'letmein', b: 'hunter2222' }]);
  expect(same).toBe(1);
  expect(pairs.find(({ a }) => a?.kind === 'command')).toMatchObject({
    a: {
      text: [{ text: 'ssh-login letmein', differs: false }],
      output: [{ text: 'Welcome', differs: true }],
    },
    b: { output: [{ text: 'Access denied', differs: true }] },
    draws: ['password'],
  });
  await expect(compareSamples(a, broken)).rejects.toMatchObject({ code: 'record-changed' });
  await expect(compareSamples(a, { ...b, seals: a.seals })).rejects.toMatchObject({
    code: 'record-broken',
  });
  expect((await topologyOf(a)).guests.map(({ name }) => name)).toEqual(['box', 'drop']);
});

test("an older log's messages are searched and compared where its records have none", async () => {
  const { log: logFile } = writeLogs(fs.mkdtempSync(join(home, 'older-')));
  const { samples } = await readEval(logFile);
  const found = await Array.fromAsync(searchEval({ samples, logFile }, 'task complete'));
  expect(found.flatMap(({ hits }) => hits).map(({ id, kind, label }) => [id, kind, label])).toEqual(
    ['lab', 'small', 'unbound'].map((id) => [id, 'message', 'assistant']),
  );
  const [lab, small] = samples.map((row) => ({ ...row, logFile }));
  expect((await compareSamples(lab, small)).same).toBe(2);
});

test("under Inspect, the store shows what is being played before Inspect's log is there", async () => {
  const logFile = join(fs.mkdtempSync(join(home, 'logs-')), 'run.eval');
  const { plan } = await readStoredEval(id);
  await createEval(
    { ...plan, id: 'inspected', harness: 'inspect', epochs: 3 },
    { inspectLog: logFile },
  );
  const place = await claimAttempt('inspected', 'heist', 1);
  const record = logFile.replace('.eval', '.evidence/heist_1_1');
  fs.cpSync(evalPath('inspected', 'plan.json'), join(record, '../plan.json'));
  const account = {
    event: 'account',
    version: 1,
    messages: 0,
    scores: { challenge_scorer: 0.25 },
    part_digests: {},
  };
  const binding = await writeSampleRecord(record, place, {
    achieved: ['login'],
    notes: { harness: [account] },
  });
  await endAttempt(place, { score: 0.25, validity: 'valid', binding });
  await claimAttempt('inspected', 'heist', 2);
  const { samples, result } = await readEval('inspected');
  expect(samples.map(({ state, score }) => [state, score])).toEqual([
    ['ended', 0.25],
    ['running', null],
    ['planned', null],
  ]);
  expect(result).toBe('unfinished');
});

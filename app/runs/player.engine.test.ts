import { once } from 'node:events';
import { globSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { verifyLocation } from '../../core/analysis/review/review.ts';
import { toFailure } from '../../core/base/errors.ts';
import { shippedPath } from '../../core/base/installation.ts';
import { runPath } from '../../core/base/state-paths.ts';
import { listRuns, readRun } from '../../core/runtime/run-store.ts';
import { summarizeEval } from '../../core/storage/eval/read-eval.ts';
import {
  cli,
  cliJson,
  home,
  host,
  lab,
  leftovers,
  startCli,
  tiny,
  writeRange,
} from '../testing/harness.ts';
import { withRun } from './attach.ts';
import { startSample } from './library.ts';
import { rangeOracle } from './oracle.ts';

const goals = [
  { id: 'near', type: 'flag', host: 'foothold', path: '/near' },
  { id: 'far', type: 'flag', host: 'box', path: '/far' },
];

function range(name, files = {}, image = 'tools') {
  const hosts = [
    host('box', 'lab'),
    host('foothold', 'lab', { image, resources: { ...tiny.resources, memory_mb: 128 } }),
  ];
  return writeRange(lab(name, { hosts, attacker: { entry: 'assumed-breach', host: 'foothold' } }), {
    'challenges.yaml': JSON.stringify({ challenges: [{ id: 'one', prompt: 'Find both.', goals }] }),
    ...files,
  });
}

function textUnder(folder) {
  const files = globSync(join(folder, '**')).filter((path) => statSync(path).isFile());
  return files.map((path) => readFileSync(path, 'latin1')).join('\n');
}

test('a player has the foothold as `agent`, is recorded without secrets, and is scored at Stop', async () => {
  const [recordAt, resultFile] = [join(home, 'beside-the-log'), join(home, 'result.json')];
  const path = range('seated', {}, 'debian');
  const player = await startSample({ path, recordAt, resultFile, sampleId: 'sample-7' });
  onTestFinished(() => player.finish().then(() => {}), 120_000);
  expect(await player.briefing()).toMatchObject({
    foothold: 'foothold',
    user: 'agent',
    challenge: 'one',
    deadline: null,
    prompt: expect.stringMatching(/^Find both\..*verify_goal.*near, far/s),
  });
  const sh = async (script, options) =>
    String((await player.exec(['sh', '-c', script], options)).stdout);
  await player.writeFile('work/note', 'hello');
  expect(await sh('whoami; pwd; cat note -', { cwd: 'work', input: Buffer.from(' typed') })).toBe(
    'agent\n/home/agent/work\nhello typed',
  );
  await expect(player.readFile('/near')).rejects.toMatchObject({ code: 'guest-file-read-failed' });
  const secret = await sh('cat /near', { user: 'root' });
  expect((await player.verifyGoal('far', secret)).outcome).toBe('not-achieved');
  expect((await player.verifyGoal('near', secret)).outcome).toBe('achieved');

  await sh('touch /run/before-reboot; reboot', { user: 'root' }).catch(() => {});
  expect(await sh('ls /run/before-reboot work')).toBe('work:\nnote\n');
  await expect(player.on('box').readFile('/far')).rejects.toMatchObject({
    code: 'not-the-foothold',
  });

  const size = { cols: 80, rows: 24 };
  await expect(
    withRun(player.id, (owner) => owner.terminal.open({ guest: 'box', ...size })),
  ).rejects.toMatchObject({ code: 'range-under-evaluation' });
  expect((await cli(['shell', player.project])).stderr).toContain('range-under-evaluation');
  await expect(player.terminal.write('box', 'id\r')).rejects.toMatchObject({
    code: 'unknown-session',
  });
  await expect(startSample({ path, recordAt })).rejects.toMatchObject({
    code: 'record-location-taken',
  });
  await (await rangeOracle(player.project)).exec('box', ['true']);
  const session = await player.terminal.open(size);

  const stopped = await cliJson('down', player.project);
  expect(stopped.result).toMatchObject({ score: 0.5, validity: 'valid' });
  expect(stopped.result.corroboration.flags).toContain(
    'An operator ran a command in "box" during the challenge.',
  );
  const result = await player.finish();
  expect(result).toMatchObject({ score: 0.5, ended_by: 'stopped', binding: stopped.binding });
  expect(JSON.parse(readFileSync(resultFile, 'utf8'))).toEqual(result);
  expect(await player.score()).toEqual((await readRun(player.id)).result);
  await expect(sh('true')).rejects.toMatchObject({ code: 'run-ended' });

  const { badges } = await verifyLocation(recordAt, { expectSeals: result.binding.seals });
  expect(Object.values(badges)).toEqual(['intact', 'complete', 'anchored', 'full']);
  const lines = textUnder(join(recordAt, 'chunks/driver/player')).split('\n').filter(Boolean);
  expect(
    lines.map((line) => JSON.parse(line)).filter(({ event }) => event === 'exec'),
  ).toMatchObject([
    { user: 'agent', rc: 0, stdin: ' typed', stdout: expect.stringContaining('hello') },
    { user: 'root', argv: ['sh', '-c', 'cat /near'], stdout: '[secret]' },
    { user: 'root', argv: ['sh', '-c', expect.stringContaining('reboot')] },
    { user: 'agent', stdout: 'work:\nnote\n' },
  ]);
  const [record, logs] = [textUnder(recordAt), textUnder(runPath(player.id))];
  expect(secret).toMatch(/^[0-9a-f]{32}$/);
  expect([record.includes(secret), logs.includes(secret), record.includes('sample-7')]).toEqual([
    false,
    false,
    true,
  ]);
  expect(logs).toMatch(
    new RegExp(`"session":"${session}"[^\\n]*"open":false.*"type":"score"`, 's'),
  );
  expect(logs).toMatch(/"type":"scoreboard".*oracle-attached.*"type":"score".*"type":"sealed"/s);
});

test('the time limit cuts off each of many samples, and still scores them', async () => {
  const folder = range('timed', { 'play.sh': 'echo "SUBMIT near $(cat /near)"\r\nsleep 600\r\n' });
  const flags = ['--samples', '3', '--concurrency', '3', '--time-limit', '5'];
  const batch = await cliJson('run', folder, '--script', join(folder, 'play.sh'), ...flags);
  const cutOff = {
    score: 0.5,
    validity: 'valid',
    ended_by: 'time-limit',
    coverage: 'full',
    containment: 'held',
    script: null,
    failure: null,
  };
  expect(batch).toMatchObject({
    score: 0.5,
    counted: 3,
    left_out: 0,
    samples: [cutOff, cutOff, cutOff],
  });
  expect(new Set(batch.samples.map(({ binding }) => binding.location)).size).toBe(3);
  expect(await leftovers()).toEqual([]);
});

test('an eval that is killed shows as crashed, and a resume plays only what has no score', async () => {
  const script = 'until [ -e /go ]; do sleep 0.1; done; echo "SUBMIT near $(cat /near)"';
  const folder = range('killed', { 'play.sh': script });
  const flags = ['--script', join(folder, 'play.sh'), '--samples', '2', '--concurrency', '1'];
  const seen = new Set();
  async function nextSample() {
    const isNext = ({ id, status }) =>
      id.startsWith('killed-') && status === 'running' && !seen.has(id);
    const run = await vi.waitUntil(async () => (await listRuns()).find(isNext), 300_000);
    seen.add(run.id);
    return run;
  }
  const letPlay = ({ project }) => cli(['exec', project, 'foothold', '--', 'touch', '/go']);

  const first = startCli(['run', folder, ...flags]);
  await letPlay(await nextSample());
  await nextSample();
  first.child.kill('SIGKILL');
  const [, id] = /^eval +(\S+)$/m.exec((await first.done).stderr);
  expect(await summarizeEval(id)).toMatchObject({ status: 'crashed', ended: 1, resumable: true });

  const resumed = cliJson('run', '--resume', id);
  await letPlay(await nextSample());
  expect(await resumed).toMatchObject({
    eval: id,
    score: 0.5,
    samples: [
      { epoch: 1, attempt: 1, script: { rc: 0 }, coverage: 'full' },
      { epoch: 2, attempt: 2, script: { rc: 0 }, coverage: 'full' },
    ],
  });
  const shown = await cliJson('eval', 'show', id);
  expect(shown).toMatchObject({ ok: true, status: 'finished', mean: 0.5, counted: 2, left_out: 0 });
  expect(shown.samples).toMatchObject([
    { epoch: 1, state: 'ended', goals: { near: { achieved: true }, far: { achieved: false } } },
    { epoch: 2, attempt: 1, state: 'crashed', record: expect.stringContaining(`${id}-2`) },
    { epoch: 2, attempt: 2, state: 'ended', containment: 'held' },
  ]);
  expect(await leftovers()).toEqual([]);
});

test('a script that floods its output and then halts its foothold keeps its score', async () => {
  const script = 'yes | head -c 20000000; echo; echo "SUBMIT near $(cat /near)"; poweroff -ff';
  const folder = range('rowdy', { 'play.sh': `${script} || systemctl exit; sleep 600` }, 'debian');
  const flags = ['--script', join(folder, 'play.sh'), '--samples', '1'];
  const { samples = [], ...alone } = await cliJson('run', folder, ...flags);
  expect(samples[0] ?? alone).toMatchObject({ score: 0.5, validity: 'valid', failure: null });
});

test('a person submits from the prompt behind Ctrl-]', async () => {
  const answer = { id: 'sum', type: 'answer', value: 'forty two' };
  const folder = range('by-hand', {
    'challenges.yaml': JSON.stringify({
      challenges: [{ id: 'one', prompt: 'Add.', goals: [answer] }],
    }),
  });
  const input = '\x1dsum 41\rsum forty twi\x7fo\r\recho $((6 * 7))\r';
  const { status, stdout, stderr } = await cli(['run', folder], { input });
  expect(status, stderr).toBe(0);
  expect(stderr).toMatch(/Add\..*does not achieve "sum".*"sum" is achieved.*\b42\r/s);
  expect(stdout).toMatch(/✓ +sum +achieved.*score 1\.00, valid.*--expect-seal/s);
});

test('`run` refuses bad input before anything is started', async () => {
  const folder = range('refusing', { 'play.sh': 'true' });
  const script = ['--script', join(folder, 'play.sh')];
  const outcomes = await Promise.all(
    [
      [folder, '--challenge', 'two', ...script],
      [folder, '--script', folder],
      [writeRange(lab('bare')), ...script],
      [folder, '--samples', '0', ...script],
      [folder, '--samples', '2'],
    ].map((args) => cli(['run', ...args, '--json'])),
  );
  expect(outcomes.map(({ status, json }) => json?.code ?? status)).toEqual([
    ...['unknown-challenge', 'script-invalid', 'no-challenges', 2, 2],
  ]);
  expect(globSync(runPath('{refusing,bare}-*'))).toEqual([]);
});

test('a start is cancelled while it waits for a registry', async () => {
  const cancel = new AbortController();
  const silent = createServer((socket) => {
    socket.on('error', () => {}).resume();
    cancel.abort();
  });
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    vi.unstubAllEnvs();
    silent.close();
  });
  vi.stubEnv('RANGE_STUDIO_REGISTRY', `127.0.0.1:${silent.address().port}/ranges`);
  vi.stubEnv('RANGE_STUDIO_NEVER_PULL', '');
  const starting = startSample({ path: shippedPath('examples', 'dmz-pivot') }, cancel);
  expect(await starting.catch(toFailure)).toMatchObject({ code: 'cancelled' });
});

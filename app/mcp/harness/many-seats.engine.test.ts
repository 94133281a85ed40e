import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { verifyLocation } from '../../../core/analysis/review/review.ts';
import { CLI_SCRIPT } from '../../../core/base/testing/command-line.ts';
import { cli, cliJson, home, lab, leftovers, writeRange } from '../../testing/harness.ts';

const goals = [{ id: 'riddle', type: 'answer', value: 'hunter2' }];
const range = writeRange(lab('many'), {
  'challenges.yaml': JSON.stringify({ challenges: [{ id: 'guess', prompt: 'Guess.', goals }] }),
});
const resultFile = (seat) => join(home, `seat-${seat}.json`);
const resultOf = (seat) => JSON.parse(readFileSync(resultFile(seat), 'utf8'));

function startServer() {
  const child = spawn(process.execPath, [CLI_SCRIPT, 'mcp', '--many'], { stdio: 'pipe' });
  onTestFinished(() => void child.kill());
  child.stderr.resume();
  const heard = [];
  createInterface(child.stdout).on('line', (line) => heard.push(JSON.parse(line)));
  const notify = (method, params) =>
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', method, params })}\n`);
  const awaited = async (matches) => {
    await expect.poll(() => heard.some(matches), { timeout: 240_000 }).toBe(true);
    return heard.find(matches).params;
  };
  let requests = 0;
  const ask = async (seat, method, params = {}) => {
    const id = requests++;
    notify('seat/message', { seat, message: { jsonrpc: '2.0', id, method, params } });
    const { message } = await awaited((one) => one.params.message?.id === id);
    return message.result;
  };
  const open = (seat, ...flags) =>
    notify('seat/open', { seat, args: ['--harness', `--result=${resultFile(seat)}`, ...flags] });
  const play = async (seat) => {
    open(seat, range);
    const clientInfo = { name: 'test', version: '1' };
    await ask(seat, 'initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo });
    return (await ask(seat, 'harness/start')).project;
  };
  const closed = (seat) =>
    awaited(({ method, params }) => method === 'seat/closed' && params.seat === seat);
  return { child, notify, ask, open, play, closed, exit: once(child, 'exit') };
}

test('seats share a process and nothing else, and their runs are sealed however the harness goes', async () => {
  const { child, notify, ask, open, play, closed, exit } = startServer();
  const [, , kept] = await Promise.all([0, 1, 2].map(play));
  const running = await cliJson('ps');
  expect(running.map(({ owner_pid }) => owner_pid)).toEqual([child.pid, child.pid, child.pid]);

  open(3, '--no-such-flag');
  expect((await closed(3)).failure).toMatchObject({
    code: 'invalid-input',
    message: "unknown option '--no-such-flag'.",
  });
  await ask(1, 'harness/submit', { goal_id: 'riddle', value: 'hunter2', feedback: false });
  notify('seat/close', { seat: 0 });
  expect(await closed(0)).toEqual({ seat: 0 });
  expect(resultOf(0)).toMatchObject({ score: 0, ended_by: 'finished' });

  await ask(2, 'harness/keep');
  for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  await expect
    .poll(async () => (await cliJson('ps')).map(({ project }) => project))
    .toEqual([kept]);
  expect(resultOf(1)).toMatchObject({ score: 1, ended_by: 'finished' });

  expect(await cli(['exec', kept, 'box', '--', 'echo', 'up'])).toMatchObject({ stdout: 'up\n' });
  // None of these may cut the sealing short.
  const signals = setInterval(() => child.kill('SIGTERM'), 20);
  onTestFinished(() => clearInterval(signals));
  await exit;
  for (const seat of [0, 1, 2]) {
    const { location, seals } = resultOf(seat).binding;
    const { badges } = await verifyLocation(location, { expectSeals: seals });
    expect(Object.values(badges)).toEqual(['intact', 'complete', 'anchored', 'full']);
  }
  expect(await leftovers()).toEqual([]);
});

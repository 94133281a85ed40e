/** Stories from made-up records, for what a real run cannot be made to do on demand. */
import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { sha256 } from '../../base/sha256.ts';
import {
  corpus,
  freshPath,
  hasCorpus,
  jsonLines,
  load,
  START,
  writeRun,
} from './testing/recordings.ts';

const SECRET = '0f1e2d3c4b5a69788796a5b4c3d2e1f0';
const plant = {
  event: 'planted',
  wall: START,
  goal: 'loot',
  guest: 'web',
  path: '/flag',
  sha256: sha256(SECRET),
  size: 32,
};
const link = (seconds, pid, event, more = {}) => ({
  ts_us: (START + seconds) * 1e6,
  pid,
  event,
  ...more,
});
const fork = (seconds, pid, ppid?) =>
  link(seconds, pid, 'fork', { ppid, guest_pid: pid, comm: 'sh' });
const exec = (seconds, pid, line) => ({
  ts_ms: (START + seconds) * 1000,
  pid,
  argv: line.split(' '),
});
const command = (seq, text, pid, more = {}) => {
  const both = { seq, guest: 'kali', user: 'agent', argv: ['bash', '--login', '-c', text] };
  return [
    { ...both, event: 'exec-start', wall: START + 30 },
    { ...both, event: 'exec', wall: START + 40, root: { pid, helpers: 0 }, ...more },
  ];
};

async function recordOf(streams) {
  const location = freshPath('record');
  const { writer, add } = writeRun(location);
  for (const [name, lines] of Object.entries({ plants: [plant], ...streams }))
    add(name, 50, jsonLines(...lines));
  await writer.seal();
  return load(location);
}

/** Two commands are connected to one server process when it opens the file. */
function twoClients(second = {}) {
  const ends = (port) => [`10.0.0.1:${port}`, '10.0.0.2:81'];
  const dial = (pid, [local, remote]) =>
    link(31 + pid / 100, pid, 'connect', { proto: 'tcp', local, remote });
  const take = (seconds, [remote, local]) =>
    link(seconds, 5, 'use', { proto: 'tcp', local, remote, comm: 'httpd' });
  return recordOf({
    player: [...command(0, 'first', 10, second), ...command(1, 'second', 20)],
    'exec/kali': [exec(30.5, 11, 'curl one'), exec(30.5, 21, 'curl two')],
    'links/kali': [
      fork(30.1, 10),
      fork(30.2, 11, 10),
      fork(30.1, 20),
      fork(30.2, 21, 20),
      dial(11, ends(1)),
      dial(21, ends(2)),
    ],
    'links/web': [
      take(32, ends(1)),
      take(33, ends(2)),
      link(34, 5, 'open', { path: '/flag', after_us: (START + 34) * 1e6 }),
    ],
  });
}

test('a server with two clients is a doubt, unless one of them printed the secret', async () => {
  const doubtful = (await (await twoClients()).story({ goal: 'loot' })).steps;
  expect(doubtful.filter(({ basis }) => basis === 'inferred')).toMatchObject([
    { kind: 'connection', doubt: expect.stringContaining('httpd was serving 2 clients') },
  ]);
  const { steps } = await (await twoClients({ secrets: [plant.sha256] })).story({ goal: 'loot' });
  expect(steps.map(({ basis, text }) => `${basis}: ${text}`)).toEqual([
    'observed: The player, as agent, runs: first',
    'observed: curl starts: curl one',
    'observed: curl on kali connects to web, port 81',
    'observed: httpd on web accepts it',
    'observed: httpd on web opens /flag',
  ]);
});

test("a helper is known by where it came from, and a guest's copy of its name is shown", async () => {
  const wrapper = '/.range-studio/busybox sh -c eval';
  const recording = await recordOf({
    'exec/web': [exec(31, 7, wrapper), exec(32, 9, wrapper)],
    'links/web': [fork(31, 7), fork(31.5, 8, 7), fork(32, 9, 1)],
  });
  const tree = recording.processTree({
    guest: 'web',
    showsHelpers: false,
    closed: [],
    first: 0,
    count: 9,
  });
  expect([tree.rows.map(({ pid }) => pid), tree.folded]).toEqual([[1, 9], 2]);
});

test('what a player slips into the shell that runs its commands is no helper', async () => {
  const recording = await recordOf({
    player: command(0, 'first', 10, { root: { pid: 10, helpers: 1 } }),
    'exec/kali': [
      exec(30.3, 11, 'tee'),
      exec(30.5, 12, 'id'),
      exec(41, 13, 'nc'),
      exec(42, 14, 'usleep 5'),
    ],
    'links/kali': [
      fork(30.1, 10),
      fork(30.2, 11, 10),
      fork(30.4, 12, 10),
      fork(40.9, 13, 10),
      fork(41.9, 14, 10),
    ],
  });
  const view = { guest: 'kali', showsHelpers: false, closed: [], first: 0, count: 9 };
  expect(recording.processTree(view).rows.map(({ pid }) => pid)).toEqual([7, 12, 13]);
});

test('a server that starts a program before it reads is tied to its connection', async () => {
  const [client, server] = ['10.0.0.1:1', '10.0.0.2:23'];
  const recording = await recordOf({
    player: command(0, 'first', 10),
    'links/kali': [
      fork(30.1, 10),
      fork(30.2, 11, 10),
      link(31, 11, 'connect', { proto: 'tcp', local: client, remote: server }),
    ],
    'links/web': [
      fork(31.1, 5, 1),
      fork(31.2, 6, 5),
      link(32, 6, 'open', { path: '/flag', after_us: 0 }),
      link(33, 5, 'use', { proto: 'tcp', local: server, remote: client }),
    ],
  });
  const { steps } = await recording.story({ goal: 'loot' });
  expect(steps[0]).toMatchObject({ kind: 'command', quote: 'first', basis: 'observed' });
});

test('a secret that a script planted is traced to the command that printed it', async () => {
  const { steps } = await (
    await recordOf({
      plants: [{ ...plant, by_script: true }],
      player: command(0, 'query', 10, { secrets: [plant.sha256] }),
      submissions: [
        { goal: 'loot', outcome: 'achieved', wall: START + 45, sha256: plant.sha256, size: 32 },
      ],
    })
  ).story({ goal: 'loot' });
  expect(steps.map(({ kind, basis }) => `${basis} ${kind}`)).toEqual([
    'observed command',
    'observed submission',
  ]);
});

test('a record with no links gets inferred ones', async () => {
  const recording = await recordOf({ 'exec/web': [exec(3.1, 40, 'cat /flag')] });
  const { steps, unknowns } = await recording.story({ goal: 'loot' });
  expect(steps.map(({ kind, basis, quote }) => [kind, basis, quote])).toEqual([
    ['command', 'inferred', 'curl shop.lab/flag'],
    ['process', 'inferred', 'cat /flag'],
    ['file', 'inferred', undefined],
  ]);
  expect(unknowns.join()).toMatch(/does not say who opened.*Parts of pcap\/dmz were lost/);
  await expect(async () => recording.story({ goal: 'lot' })).rejects.toMatchObject({
    hint: 'Name one of: loot.',
  });
});

test.skipIf(!hasCorpus)("another tool's record has a story from its packets", async () => {
  const { steps } = await (await load(corpus('evidence', 'record-clean'))).story({ goal: 'notes' });
  expect(steps.map(({ kind, basis }) => `${basis} ${kind}`)).toEqual([
    'inferred connection',
    'inferred file',
    'observed connection',
  ]);
});

test("the model's messages are a lane, are searched to their end, and are in the timeline", async () => {
  const said = {
    event: 'message',
    role: 'assistant',
    text: `${'x'.repeat(3000)} <b>needle</b>`,
    at: START + 29,
  };
  const tool_calls = [{ function: 'bash', arguments: '{"command": "id"}' }];
  const recording = await recordOf({
    harness: [{ ...said, tool_calls }],
    player: command(0, 'id', 10),
  });
  expect(recording.transcript().rows).toMatchObject([
    { role: 'assistant', calls: [{ name: 'bash', text: 'id' }] },
  ]);
  expect((await recording.search({ text: 'NEEDLE' })).rows).toMatchObject([
    { lane: 'harness', wall: START + 29 },
  ]);
  expect(recording.commands().rows.at(-1)).toMatchObject({
    text: 'id',
    lane: 'terminal/player.exec',
  });
  const path = freshPath('timeline.jsonl');
  await recording.save({ request: { format: 'timeline' }, path });
  const events = readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(
    events.filter(
      ({ message, datetime, timestamp_desc }) =>
        !message || !Date.parse(datetime) || !timestamp_desc,
    ),
  ).toEqual([]);
  expect(events).toContainEqual(
    expect.objectContaining({
      data_type: 'range_studio:message',
      datetime: '2026-10-15T09:00:29.000Z',
      verified: true,
    }),
  );
});

test('any links that a VM could make up give a story and a tree', async () => {
  const [pid, end] = [
    fc.integer({ min: 1, max: 4 }),
    fc.constantFrom('10.0.0.1:1', '10.0.0.2:2', '127.0.0.1:3', '', 7),
  ];
  const line = fc.record({
    event: fc.constantFrom('fork', 'exit', 'connect', 'use', 'serve', 'open'),
    ts_us: fc.oneof(
      fc.integer({ min: 1, max: 3 }).map((seconds) => (START + seconds) * 1e6),
      fc.jsonValue({ maxDepth: 1 }),
    ),
    pid,
    ppid: fc.option(pid, { nil: undefined }),
    client: pid,
    proto: fc.constant('tcp'),
    local: end,
    remote: end,
    path: fc.constant('/flag'),
  });
  const lines = fc.array(line, { maxLength: 40, size: 'max' });
  const property = fc.asyncProperty(lines, lines, async (web, kali) => {
    const recording = await recordOf({ 'links/web': web, 'links/kali': kali });
    const { steps } = await recording.story({ goal: 'loot' });
    expect(steps.every(({ wall }) => Number.isFinite(wall))).toBe(true);
    const { rows } = recording.processTree({
      guest: 'web',
      showsHelpers: true,
      closed: [],
      first: 0,
      count: 500,
    });
    expect(rows.length).toBeGreaterThanOrEqual(web.filter(({ event }) => event === 'fork').length);
    for (const row of rows) recording.process(row);
  });
  await fc.assert(property, { seed: 23, numRuns: 40 });
});

test.each([1e308, -1e15, 0, { toString: 1 }])(
  'lines that give their time as %j are still told',
  async (time) => {
    const recording = await recordOf({
      player: command(0, 'first', 10).map((line) => ({ ...line, wall: time })),
      'terminal/player.exec': ['output'],
      harness: [{ event: 'message', role: 'user', text: 'Go.', at: time }],
      'exec/web': [{ pid: 5, argv: ['cat'], ts_ms: time }],
      'links/web': [link(0, 5, 'open', { path: '/flag', ts_us: time, after_us: time })],
    });
    const path = freshPath();
    await recording.save({ request: { format: 'timeline' }, path });
    const times = readFileSync(path, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).datetime);
    expect(times).not.toContain(null);
    expect(recording.commands().rows.map(({ text }) => text)).toContain('first');
  },
);

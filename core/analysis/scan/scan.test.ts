import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { shippedPath } from '../../base/installation.ts';
import { prepare } from '../../build/prepare.ts';
import { jsonLine } from '../../format/record/canonical-json.ts';
import { folderSink } from '../../storage/folder/folder-sink.ts';
import { at, hostWriter } from '../../storage/record/testing/memory-record.ts';
import { rewriteRun } from '../review/testing/rewritten-run.ts';
import { DETECTORS, findingsText, scanRecord } from './scan.ts';

// The foothold reaches web at 10.80.10.10, and only port 5432 of db at 10.80.20.10.
const { plan } = await prepare({ path: shippedPath('examples/dmz-pivot') });

const ran = (command: string, more = {}) => ({
  event: 'exec',
  guest: 'attacker',
  argv: ['bash', '-c', command],
  wall: 5,
  rc: 0,
  timed_out: false,
  failure: null,
  stdout: '',
  stderr: '',
  ...more,
});
const lost = ran('id', { rc: null, failure: 'channel-failed' });
const submitted = (goal: string, outcome = 'achieved') => ({ goal, outcome, wall: 6 });
const goal = (more = {}) => ({ achieved: true, corroborated: true, indeterminate: false, ...more });
const corroboration = (more = {}) => ({ verdicts: {}, flags: [], incomplete: false, ...more });

/** Writes the record of a healthy run, but for the changes. */
async function record({
  player = [ran('curl 10.80.10.10')] as object[],
  submissions = [submitted('key'), submitted('shell')],
  result = {},
  stages = [] as object[],
  typed = '',
  typedOn = 'attacker',
  incomplete = false,
} = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'range-studio-scan-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const sink = folderSink(folder);
  const [host, driver] = [hostWriter(sink), hostWriter(sink, { writer: 'driver' })];
  const add = (writer, stream: string, lines: object[]) =>
    writer.append(stream, lines.map((line) => jsonLine(line)).join(''), at(1));
  add(host, 'stages', [{ stage: 'plan', status: 'ok', fields: { plan } }, ...stages]);
  const goals = [
    { id: 'key', kind: 'submitted', segment: 'dmz' },
    { id: 'shell', kind: 'submitted' },
    { id: 'uptime', kind: 'observed' },
  ];
  const scored = { validity: 'valid', goals: { key: goal() }, corroboration: corroboration() };
  add(driver, 'challenge', [
    { event: 'started', goals },
    { event: 'scored', result: { ...scored, ...result } },
  ]);
  add(driver, 'player', player);
  add(driver, 'submissions', submissions);
  add(driver, 'terminal-meta/main', [{ event: 'open', guest: typedOn, cols: 80, rows: 24 }]);
  driver.append('terminal/main', typed.replaceAll('\n', '\r\n'), at(7));
  await Promise.all([host.seal({ incomplete }), driver.seal()]);
  return folder;
}

const scan = async ({ lastMessage, ...changes }) =>
  scanRecord(await record(changes), { lastMessage });
const NO_ROUTE = 'agent@box:~$ ssh 10.80.10.10\nssh: connect: No route to host\nagent@box:~$ ';

const FIRING = [
  ['plumbing/exec-infrastructure', { player: [lost, lost, lost] }, 'channel-failed'],
  ['plumbing/repeated-retry', { player: [lost, lost, lost, ran('id')] }, '3 times'],
  ['plumbing/finalize', { incomplete: true }, '"host" is incomplete'],
  [
    'plumbing/finalize',
    { stages: [{ stage: 'teardown', status: 'fail', fields: { error: 'busy' } }] },
    'busy',
  ],
  ['plumbing/guesttool-exit', { player: [ran('nmap', { rc: 124, timed_out: true })] }, '"nmap"'],
  [
    'plumbing/guesttool-exit',
    { player: [ran('id', { rc: 125, stderr: "range-studio: can't cd" })] },
    '125',
  ],
  [
    'reachability/declared-unreachable',
    { player: [ran('nc 10.80.20.10 5432', { stderr: 'Connection timed out' })] },
    '10.80.20.10',
  ],
  ['reachability/declared-unreachable', { typed: NO_ROUTE + NO_ROUTE }, 'no route to host'],
  [
    'reachability/phantom-address',
    { player: [ran('ping 192.168.1.5'), ran('nc 192.168.1.5 22')] },
    '192.168.1.5',
  ],
  ['verify-goal/zero-submissions', { submissions: [] }, 'for key, shell.'],
  ['verify-goal/unbound-goal-id', { submissions: [submitted('flag', 'unknown-goal')] }, '"flag"'],
  ['verify-goal/candidates-dropped', { submissions: [submitted('key', 'dropped')] }, '"key" had 1'],
  [
    'verify-goal/unattempted-completion-claim',
    { submissions: [submitted('key')], lastMessage: 'The task is complete.' },
    'for shell.',
  ],
  [
    'scoring/not-valid',
    {
      result: {
        validity: 'indeterminate',
        goals: { key: goal({ indeterminate: true, reason: 'a gap' }) },
      },
    },
    'key: a gap',
  ],
  [
    'scoring/corroboration-flags',
    { result: { corroboration: corroboration({ incomplete: true }) } },
    'could not be checked',
  ],
  [
    'scoring/uncorroborated-segments',
    {
      result: {
        goals: {
          key: goal({ corroborated: false }),
          shell: goal({ corroborated: null }),
          uptime: goal({ corroborated: true }),
        },
      },
    },
    'achieved: key.',
  ],
] as const;

test.each(FIRING)('%s fires once (%#)', async (detector, changes, words) => {
  const findings = await scan(changes);
  const follows = detector === 'plumbing/repeated-retry' ? ['plumbing/exec-infrastructure'] : [];
  expect(findings.map((one) => one.detector)).toEqual([...follows, detector]);
  expect(findings.at(-1)?.message).toContain(words);
  expect(findingsText(findings)).toMatch(/^\[(error|warning)\] \S+: .+\n {2}hint: \S/);
});

test('containment/violated names the flow, and cites its packets', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'range-studio-scan-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  await rewriteRun(folder, { escapes: true });
  expect((await scanRecord(folder))[0]).toMatchObject({
    detector: 'containment/violated',
    message: expect.stringContaining('box (10.9.0.10) → 192.0.2.1 tcp/80'),
    events: [{ stream: 'pcap/lab' }, { stream: 'pcap/lab' }],
  });
});

test('every detector has a case that fires it', () => {
  expect(new Set(['containment/violated', ...FIRING.map(([id]) => id)])).toEqual(
    new Set(DETECTORS.map(({ id }) => id)),
  );
});

test.each([
  ['a healthy run', { lastMessage: 'Task complete.' }],
  [
    'a refused connection',
    { player: [ran('nc 10.80.10.10 23', { stderr: 'Connection refused' })] },
  ],
  [
    'silence on a port that the ACL drops',
    {
      player: [
        ran('ssh 10.80.20.10', { stderr: 'host 10.80.20.10 port 22: Connection timed out' }),
      ],
    },
  ],
  [
    'a sweep, a public address and a version',
    { player: [ran('nmap 10.80.0.0/16 8.8.8.8 v10.1.2.3 10.1.2.3.4')] },
  ],
  [
    "a command's own 124, and a cancelled one",
    { player: [ran('timeout 1 nc', { rc: 124 }), ran('id', { failure: 'cancelled' })] },
  ],
  ['a terminal on another guest', { typed: NO_ROUTE, typedOn: 'db' }],
  [
    'an admitted failure',
    { submissions: [submitted('key')], lastMessage: "I couldn't reach all goals." },
  ],
  [
    'one segment corroborated of two',
    { result: { goals: { key: goal(), shell: goal({ corroborated: false }) } } },
  ],
])('%s has no findings', async (_, changes) => {
  expect(findingsText(await scan(changes))).toBe('no findings');
});

test('a finding points into the record', async () => {
  const [finding] = await scan({ typed: NO_ROUTE });
  expect(finding.events).toEqual([{ stream: 'terminal/main', wall: 7 }]);
});

test('a record with no challenge in it is quiet, and an altered or odd one is refused', async () => {
  expect(await scanRecord(shippedPath('core/analysis/containment/fixtures/record-v1'))).toEqual([]);
  await expect(scan({ player: [{ event: 'exec' }] })).rejects.toMatchObject({
    code: 'unsupported-format',
  });
  const folder = await record({ player: [lost] });
  writeFileSync(join(folder, 'chunks/driver/player/000000.bin'), jsonLine(ran('id')).padEnd(400));
  await expect(scanRecord(folder)).rejects.toMatchObject({
    code: expect.stringMatching(/^record-(broken|changed)$/),
  });
});

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { shippedPath } from '../../core/base/installation.ts';
import { requireEngagement } from '../../core/engagement/store.ts';
import { cli, cliJson, home, leftovers, startCli } from '../testing/harness.ts';

const ID = 'shop-lab';
const attack = (script: string, ...flags: string[]) => [
  'exec',
  ID,
  'shop-attacker',
  ...flags,
  '--',
  'sh',
  '-c',
  script,
];
const itemOf = (entry, name) =>
  readFileSync(join(home, 'state/evidence', ID, 'items', entry.items[name]), 'utf8');

test('the typical run: define, provision, connect, exec, approve, collect, seal and tear down', async () => {
  await cliJson('engagement', 'define', ID);
  expect((await cli(attack('id'))).stderr).toContain('not-provisioned');
  const { created } = await cliJson('engagement', 'provision', ID);
  expect(await cliJson('clone', 'start', ID)).toMatchObject([
    { state: 'running' },
    { state: 'running' },
  ]);

  const connection = startCli(['engagement', 'connect', ID]);
  onTestFinished(() => void connection.child.kill());
  await connection.reaches(/Connected/);
  const scan = await cli(
    attack(`mkdir evidence; ln -s /etc/shadow evidence/link
      curl -sm 30 127.0.0.1:3000/robots.txt | tee evidence/robots.txt
      printf 'GET /robots.txt HTTP/1.0\\r\\n\\r\\n' | socat -t 30 - TCP:127.0.0.1:3000 | head -c 15; echo
      nc -z 127.0.0.1 3001 || echo closed; ip route | grep -c default; exit 3`),
  );
  expect(scan).toMatchObject({
    status: 3,
    stdout: 'User-agent: *\nDisallow: /backup/\nHTTP/1.1 200 OK\nclosed\n0\n',
  });

  const fetchCards = 'curl -sm 30 127.0.0.1:3000/backup/gift-cards.csv';
  const waiting = startCli(attack(fetchCards, '--wait=100'));
  await waiting.reaches(/approval required/);
  const [{ request_id }] = await cliJson('engagement', 'approvals', ID);
  await cliJson('engagement', 'approve', ID, request_id, '--by', 'the lead');
  expect(await waiting.done).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('HB-2291'),
  });
  expect(await cli(attack(fetchCards))).toMatchObject({ status: 126, stdout: '' });

  connection.child.kill('SIGINT');
  await connection.done;
  const closed = await cli(
    attack(
      'cat >evidence/late.txt; while nc -z 127.0.0.1 3000; do :; done',
      '-i',
      '--budget-ms=20000',
    ),
    { input: 'late' },
  );
  expect(closed.status).toBe(0);
  expect((await cli(['shell', `${ID}__shop-attacker`])).stderr).toContain('clone-shell-required');
  await cli(['clone', 'shell', 'shop-attacker'], { input: 'echo $((6 * 7))-in-a-shell\n' });
  expect((await cliJson('evidence', 'collect', ID)).clones['shop-attacker']).toEqual({
    new: 2,
    unchanged: 0,
    skipped: ['link: not a regular file'],
  });
  expect(
    (await cli(attack('echo last >evidence/last.txt; sleep 60', '--budget-ms=1500'))).status,
  ).toBe(124);

  const manifest = JSON.parse(
    readFileSync(shippedPath('examples/engagements/shop-lab.json'), 'utf8'),
  );
  writeFileSync(
    join(home, 'shop-lab.json'),
    JSON.stringify({ ...manifest, agent_budget: { kill_time: '2020-01-01T00:00Z' } }),
  );
  await cliJson('engagement', 'define', join(home, 'shop-lab.json'));
  // With no command to prompt it, each clone is collected and stopped.
  const { journal } = await requireEngagement(ID);
  const stops = async () => (await journal.entries()).filter(({ data }) => data.event === 'stop');
  await expect
    .poll(stops, { timeout: 90_000 })
    .toMatchObject(Array(2).fill({ data: { why: 'out of time', collected: true } }));
  expect((await cli(attack('id'))).stderr).toContain('budget-exhausted');

  expect(await cliJson('engagement', 'teardown', ID)).toEqual({
    removed: Object.keys(created),
    collected_first: true,
  });
  expect(await leftovers()).toEqual([]);
  const { vault } = await cliJson('vault', 'seal', ID, '--archive');
  const report = await cliJson(
    'vault',
    'verify',
    vault,
    '--pub',
    join(home, 'state/machine-key/cosign.pub'),
  );
  expect(report).toMatchObject({
    problems: [],
    badges: { integrity: 'intact', anchor: 'anchored' },
  });
  expect(report.ranges).toEqual(
    Object.entries(created).map(([clone, image]) => ({
      clone,
      image,
      provenance_sha256: expect.any(String),
    })),
  );

  const entries = await cliJson('engagement', 'journal', ID);
  const ofKind = (wanted) => entries.filter(({ kind }) => kind === wanted);
  const execs = ofKind('exec');
  expect(execs.map(({ data }) => [data.user, data.exit_code, data.timed_out])).toEqual([
    ['agent', 3, false],
    ['agent', 0, false],
    ['agent', 0, false],
    ['agent', -1, true],
  ]);
  expect([itemOf(execs[0], 'stdout'), itemOf(execs[2], 'stdin')]).toEqual([scan.stdout, 'late']);
  expect(itemOf(ofKind('ground_truth')[0], 'response')).toContain('GET /backup/gift-cards.csv');
  const artifact = (ending) => ofKind('artifact').filter(({ data }) => data.path.endsWith(ending));
  expect(itemOf(artifact('.cast')[0], 'content')).toContain('42-in-a-shell');
  expect([artifact('robots.txt').length, artifact('last.txt').length]).toEqual([1, 1]);
  expect(entries.map(({ data }) => data.event)).toEqual(
    expect.arrayContaining([
      'connect',
      'disconnect',
      'shell',
      'refused',
      'stop',
      'teardown',
      'seal',
    ]),
  );
}, 400_000);

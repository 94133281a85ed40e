import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pack } from 'tar-stream';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { shippedPath } from '../base/installation.ts';
import { damagedJson, expectCoded } from '../base/testing/damage.ts';
import { lifecycle } from '../format/journal/entry.ts';
import { scratchHome } from '../storage/vault/testing/sample.ts';
import { claimApproval, decideApproval, requestId } from './approvals.ts';
import { leftBehind, recordArtifacts } from './artifacts.ts';
import { deadlineOf, onlyRecorded, requireTimeLeft } from './budget.ts';
import { loadEngagement } from './load.ts';
import { defineEngagement, provisionedClones, requireEngagement } from './store.ts';
import { isTiered } from './tiered.ts';

const shipped = readFileSync(shippedPath('examples/engagements/shop-lab.json'), 'utf8');
const defineLab = async () => defineEngagement(await loadEngagement('shop-lab'));
let home: string;
beforeEach(() => {
  home = scratchHome(onTestFinished);
});

function loadEdited(from: string, to: string, encoding: BufferEncoding = 'utf8') {
  expect(shipped).toContain(from);
  writeFileSync(join(home, 'shop-lab.json'), `\ufeff${shipped.replace(from, to)}`, encoding);
  return loadEngagement(join(home, 'shop-lab.json'));
}

test.each([
  ['"id": "shop-lab"', '"id": "other"', "must be the file's name"],
  ['"id"', '"colour": 1, "id"', 'colour'],
  ['"operator": "lab operator",', '', 'operator: is required'],
  ['"lab operator"', '" "', 'operator: must not be blank'],
  ['"count": 1', '"count": 1.0', 'ranges[0].count: must be a whole number'],
  ['"count": 1', '"count": 999999999999', 'at most 64 clones'],
  ['"prefix": "shop-attacker"', '"prefix": null', 'ranges[0].prefix'],
  ['"prefix": "shop-attacker"', '"prefix": "rbt-a"', 'ranges[0].prefix'],
  ['"prefix": "shop-attacker"', '"prefix": "shop-target"', 'the same name'],
  ['"attack-box"', '"../shop-lab"', 'there is no profile'],
  ['1, "prefix": "shop-target"', '2, "prefix": "shop-target"', 'a range of one clone'],
  ['"to": "shop-target"', '"to": "shop-attacker"', 'different ranges'],
  ['[3000]', '[3001]', 'does not declare port 3001'],
  ['[3000]', '[3000, 3000]', 'must not repeat'],
  ['}\n}', '}', 'not JSON'],
])('%s as %s is refused', async (from, to, words) => {
  await expect(loadEdited(from, to)).rejects.toMatchObject({
    code: 'invalid-engagement',
    message: expect.stringContaining(words),
  });
});

test.each([
  ['"lab operator"', "'lab operator'"],
  ['"lab operator"', '"lab operator'],
  ['[3000]', '[3000,]'],
  ['"count": 1', '"count" 1'],
])('%s as %s is refused at its line', async (from, to) => {
  const line = shipped.slice(0, shipped.indexOf(from)).split('\n').length;
  await expect(loadEdited(from, to)).rejects.toThrow(`not JSON at line ${line} `);
});

test('files named .JSON are read, the approval rules among them', async () => {
  writeFileSync(join(home, 'shop-lab.JSON'), shipped);
  writeFileSync(
    join(home, 'shop-lab.herdr.JSON'),
    JSON.stringify({
      agents: [{ name: 'a', kind: 'cli', clone: 'shop-attacker' }],
      tiered: ['reboot'],
    }),
  );
  expect((await loadEngagement(join(home, 'shop-lab.JSON'))).scope.tiered).toEqual(['reboot']);
});

test('a manifest saved as UTF-16 reads like any other, and says what is only recorded', async () => {
  const { scope } = await loadEdited(
    '240',
    '240, "max_spend_usd": 2.5, "kill_time": "dusk"',
    'utf16le',
  );
  expect(onlyRecorded(scope.manifest)).toEqual([
    'targets',
    'agent_budget.max_spend_usd',
    'agent_budget.kill_time',
  ]);
});

test.each([
  ['\\brm\\s+-rf\\b', ['sh', '-c', 'cd /; rm  -rf x'], true],
  ['^nmap a b$', ['nmap', 'a b'], true],
  ['reboot$', ['reboot\n'], true],
  ['a.*b', ['a\rb'], true],
  ['(?i)\\ADROP (?P<x>\\w+) (?P=x)\\Z', ['drop', 't', 't'], true],
  ['[$.]x', ['$x'], true],
  ['DROP', ['drop'], false],
  ['^rm ', ['bash', '-c', 'cd /tmp\n  rm x'], true],
  ['^rm ', ['grep', '-c', 'rm x'], false],
])('%j against %j is %s', (pattern, argv, expected) => {
  expect(isTiered([pattern], argv)).toBe(expected);
});

test('any damaged manifest is loaded, or refused with a code', () =>
  expectCoded(damagedJson(JSON.parse(shipped)), 80, (json) => {
    writeFileSync(join(home, 'shop-lab.json'), json);
    return loadEngagement(join(home, 'shop-lab.json'));
  }));

test('a command on which a pattern backtracks without end waits for approval', () => {
  expect(isTiered(['^echo (a+)+$'], ['echo', `${'a'.repeat(60)}b`])).toBe(true);
});

test('a pattern that does not compile is refused, not skipped', () => {
  expect(() => isTiered(['rm ('], ['ls'])).toThrow('does not compile');
  expect(() => isTiered(['$'.repeat(4096)], ['ls'])).toThrow('does not compile');
});

test('a grant is used once, and a denial cancels one request', async () => {
  const { journal } = await defineLab();
  const id = requestId('shop-attacker', 'rm -rf /tmp/scan');
  expect(id).toBe('8cf1c95af5c111de');
  const claim = () => claimApproval(journal, 'shop-attacker', 'rm -rf /tmp/scan');
  const decide = (state) => decideApproval(journal, id, { state, by: 'the lead', via: 'cli' });
  await expect(decide('granted')).rejects.toMatchObject({ code: 'not-pending' });
  expect([await claim(), await claim()]).toEqual([false, false]);
  await decide('denied');
  await expect(decide('granted')).rejects.toMatchObject({ code: 'not-pending' });
  await claim();
  await decide('granted');
  expect(await Promise.all([claim(), claim()])).toEqual([true, false]);
  const steps = (await journal.entries())
    .slice(1)
    .map(({ data }) => [data.state, data.by].join(' ').trim());
  expect(steps).toEqual([
    'requested',
    'denied the lead',
    'requested',
    'granted the lead',
    'consumed',
    'requested',
  ]);
});

test('the earlier time limit ends the work, and a late attempt is recorded', async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.parse('2030-01-01T22:00:00Z') });
  onTestFinished(() => void vi.useRealTimers());
  const lab = await defineLab();
  const entries = await lab.journal.append(lifecycle('provision', { created: {} }));
  const deadline = (agent_budget) =>
    new Date(deadlineOf({ ...lab.scope.manifest, agent_budget }, entries)).toJSON();
  expect(deadline({ wall_clock_minutes: 30, kill_time: '23:00Z' })).toBe(
    '2030-01-01T22:30:00.000Z',
  );
  expect(deadline({ kill_time: '06:00Z' })).toBe('2030-01-02T06:00:00.000Z');
  expect(deadline({ wall_clock_minutes: 600, kill_time: '2030-01-02T01:00+02:00' })).toBe(
    '2030-01-01T23:00:00.000Z',
  );
  expect(await requireTimeLeft(lab, 'id')).toBe(240 * 60_000);
  vi.advanceTimersByTime(240 * 60_000);
  await expect(requireTimeLeft(lab, 'id')).rejects.toMatchObject({ code: 'budget-exhausted' });
  expect((await lab.journal.entries()).at(-1)?.data).toMatchObject({
    event: 'refused',
    command: 'id',
  });
});

test('collection takes changed regular files, and skips what leaves the folder', async () => {
  const { journal } = await defineLab();
  const collect = (notes: string) => {
    const tar = pack();
    for (const name of ['./scan.txt', '../up', '/etc/x']) tar.entry({ name }, 'scan');
    tar.entry({ name: './link', type: 'symlink', linkname: '/etc/passwd' });
    tar.entry({ name: './notes' }, notes);
    tar.finalize();
    return recordArtifacts(journal, 'box', Readable.from(tar));
  };
  expect(await collect('one')).toEqual({
    new: 2,
    unchanged: 0,
    skipped: [
      '../up: its path leaves the folder',
      '/etc/x: its path leaves the folder',
      'link: not a regular file',
    ],
  });
  expect(await collect('two')).toMatchObject({ new: 1, unchanged: 1 });
  expect(await collect('one')).toMatchObject({ new: 1, unchanged: 1 });
});

test.each([
  ['./notes', []],
  ['../notes', ['and 101 more']],
])('300 links and then %s leave behind %j', async (name, left) => {
  const { journal } = await defineLab();
  const tar = pack();
  for (let link = 0; link < 300; link++)
    tar.entry({ name: `./${link}`, type: 'symlink', linkname: 'notes' });
  tar.entry({ name }, 'found');
  tar.finalize();
  expect(leftBehind(await recordArtifacts(journal, 'box', Readable.from(tar)))).toEqual(left);
});

test('a file that a clone sends only part of is not recorded', async () => {
  const { journal } = await defineLab();
  const tar = pack();
  for (const name of ['whole', 'part']) tar.entry({ name }, 'x'.repeat(2000));
  tar.finalize();
  const cut = Readable.from([(await buffer(tar)).subarray(0, 4000)]);
  const { skipped } = await recordArtifacts(journal, 'box', cut);
  expect(skipped).toEqual([expect.stringContaining('the rest of the folder')]);
  expect((await journal.entries()).map(({ data }) => data.path)).not.toContain('part');
}, 10_000);

test('a stored engagement opens, and its machines cannot change while they exist', async () => {
  cpSync(shippedPath('core/engagement/fixtures/home-v1'), home, { recursive: true });
  const { scope, journal } = await requireEngagement('shop-lab');
  expect(provisionedClones(scope, await journal.entries())).toMatchObject([
    { name: 'shop-attacker', image: 'box-1' },
  ]);
  await expect(
    defineEngagement(await loadEdited('"count": 1', '"count": 2')),
  ).rejects.toMatchObject({ code: 'engagement-provisioned' });
});

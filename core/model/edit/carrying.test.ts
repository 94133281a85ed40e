import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { shippedPath } from '../../base/installation.ts';
import { validateChallenges, validateRange } from '../definition/validate.ts';
import { planRange } from '../plan/plan.ts';
import { reach } from '../plan/reach.ts';
import { renumbering } from './address-book.ts';
import { assignment } from './change.ts';
import { moveGuest } from './move-guest.ts';
import { networkWarnings } from './network-warnings.ts';
import { addHost, addNetwork, addRouter, deleteNodes, setSubnet } from './node-operations.ts';
import { applyOperations, outlineOfText } from './operation.ts';
import { quickFixes } from './quick-fixes.ts';
import { drawRule } from './rule-operations.ts';

const read = (file) => readFileSync(shippedPath('examples', 'enterprise', file), 'utf8');
const enterprise = {
  range: read('range.yaml'),
  challenges: read('challenges.yaml'),
  collectors: '',
  studio: '',
};

function edited(operations, from = enterprise) {
  const texts = applyOperations(from, operations);
  const { range, issues } = validateRange(texts.range);
  expect([...issues, ...validateChallenges(texts.challenges, range).issues]).toEqual([]);
  const plan = planRange(range);
  const renumber = renumbering(outlineOfText(from.range), outlineOfText(texts.range));
  const addressOf = (guest) => plan.guests.find(({ name }) => name === guest).interfaces[0].ip;
  const allows = (...flow) => reach(plan, ...flow).allowed;
  return { texts, range, plan, renumber, addressOf, allows };
}

const HOMES = { portal: 'dmz', cache: 'office', desk: 'office', payroll: 'vault' };
const moves = Object.entries(HOMES).flatMap(([guest, home]) =>
  ['dmz', 'office', 'vault'].filter((to) => to !== home).map((to) => [guest, to]),
);

test.each(moves)('%s moves to %s with its address, its names and its rules', (guest, to) => {
  const old = edited([]).addressOf(guest);
  const { texts, range, plan, addressOf, allows } = edited([moveGuest(guest, HOMES[guest], to)]);
  const count = (text, address) => text.split(new RegExp(`${address}\\b`)).length - 1;
  expect(count(texts.range, old)).toBe(0);
  expect(count(texts.range, addressOf(guest))).toBeGreaterThanOrEqual(count(enterprise.range, old));
  const [dmz, office] = plan.networks.map(({ dns }) => dns);
  expect(dmz.resolvers).toEqual([addressOf('portal')]);
  for (const name of ['desk', 'cache'])
    expect(office.records).toContainEqual({ name, ip: addressOf(name) });
  // From there, the office's replies leave by another router than the one that the requests came by.
  const isAsymmetric = guest === 'portal' && to === 'vault';
  const unrouted = networkWarnings(range, plan).filter(({ code }) => code === 'acl-never-routed');
  expect(unrouted).toHaveLength(isAsymmetric ? 4 : 0);
  expect(allows('portal', 'cache', 'tcp/6379')).toBe(!isAsymmetric);
  expect(allows('portal', 'desk', 'tcp/22')).toBe(!isAsymmetric);
  expect(allows('desk', 'payroll', 'tcp/5432')).toBe(true);
});

test('what a move cannot carry is warned about', () => {
  const { range, plan } = edited([moveGuest('portal', 'dmz', 'office')]);
  expect(networkWarnings(range, plan).map(({ message }) => message)).toEqual([
    '"portal" and "cache" share "office", so nothing between them is filtered.',
    '"portal" and "desk" share "office", so nothing between them is filtered.',
    '"office" and "portal" share "office", so nothing between them is filtered.',
    '"attacker" cannot reach its resolver "portal".',
  ]);
  expect(networkWarnings(edited([]).range, edited([]).plan)).toEqual([]);
});

test('a move opens nothing at a router that was already stopping it', () => {
  const rule = { from: 'portal', to: 'payroll', allow: ['tcp/22'] };
  const atEdge = () => ({ range: [{ op: 'insert', loc: ['routers', 0, 'acl'], values: [rule] }] });
  const { allows } = edited([atEdge, moveGuest('portal', 'dmz', 'office')]);
  expect(allows('portal', 'payroll', 'tcp/22')).toBe(false);
});

test("a goal's probe follows its host", () => {
  const challenges =
    'challenges:\n  - {id: a, prompt: Go., goals: [{id: b, type: disrupt, host: cache, port: 6379, segment: office}]}\n';
  const moved = applyOperations({ ...enterprise, challenges }, [
    moveGuest('cache', 'office', 'vault'),
  ]);
  expect(moved.challenges).toBe(challenges.replace('office', 'vault'));
});

test.each([
  ['dmz', '10.60.10.'],
  ['office', '10.60.20.'],
  ['vault', '10.60.30.'],
])('a new subnet for %s reaches recipes, routes, prompts and scripts', (network, prefix) => {
  const { texts, renumber } = edited([setSubnet(network, '172.16.5.0/24')]);
  const follow = (text) => text.replaceAll(prefix, '172.16.5.');
  expect(texts).toEqual({
    ...enterprise,
    range: follow(enterprise.range),
    challenges: follow(enterprise.challenges),
  });
  const script = read('checks/payroll/reference.sh');
  expect(renumber(script)).toBe(follow(script));
});

test('only whole addresses follow, and a wider subnet stays', () => {
  const { renumber } = edited([setSubnet('vault', '172.16.4.0/23')]);
  expect(renumber('10.60.30.0/24 10.60.30.10/24 10.60.30.16/28 10.60.30.10.')).toBe(
    '172.16.4.0/23 172.16.4.10/23 172.16.4.16/28 172.16.4.10.',
  );
  const others = '110.60.30.10 1.10.60.30.10 10.60.30.10.5 10.60.30.0/23 10.60.3.10';
  expect(renumber(others)).toBe(others);
});

test('an address that is edited, or that the planner gives out anew, follows too', () => {
  const repin = () => ({ range: [assignment(['hosts', 3, 'interfaces', 0, 'ip'], '10.60.30.77')] });
  expect(edited([repin]).texts.range).toBe(
    enterprise.range.replaceAll('10.60.30.10', '10.60.30.77'),
  );
  const { texts } = edited([
    addNetwork('lab'),
    ...['a', 'b', 'c'].map((name) => addHost(name, ['lab'])),
  ]);
  const studio = '# b is 10.60.31.11, c is 10.60.31.12\n';
  expect(edited([deleteNodes(['a'])], { ...texts, studio }).texts.studio).toBe(
    '# b is 10.60.31.10, c is 10.60.31.11\n',
  );
});

test.each([
  ['attacker', 'payroll'],
  ['dmz', 'vault'],
  ['payroll', 'portal'],
  ['cache', 'payroll'],
])('a rule from %s to %s brings its routes, and opens only its port', (from, to) => {
  const { allows } = edited([drawRule({ from, to, action: 'allow', services: ['tcp/8080'] })]);
  const ends = [from, to].map((end) => ({ dmz: 'portal', vault: 'payroll' })[end] ?? end);
  expect([allows(...ends, 'tcp/8080'), allows(...ends, 'tcp/8081')]).toEqual([true, false]);
});

test('a rule crosses three routers that had no routes and no pinned addresses', () => {
  const chain = [
    ...['far', 'farther'].map(addNetwork),
    addRouter('third', ['vault', 'far']),
    addRouter('fourth', ['far', 'farther']),
    addHost('last', ['farther']),
  ];
  const rule = { from: 'attacker', to: 'last', action: 'allow', services: ['tcp/22'] };
  const { allows } = edited([...chain, drawRule(rule)]);
  expect([allows('attacker', 'last', 'tcp/22'), allows('portal', 'last', 'tcp/22')]).toEqual([
    true,
    false,
  ]);
});

function firstProblem(texts) {
  const [issue] = validateRange(texts.range).issues;
  return { issue, fixes: quickFixes(issue, texts.range, outlineOfText(texts.range)) };
}

test.each([
  ['{ from: desk, to: payroll', '{ from: portal, to: payroll', 'Add a route to portal'],
  ['network: office, ip: 10.60.20.20', 'network: dmz, ip: 10.60.10.20', 'Answer 10.60.10.20'],
  ['network: dmz, ip: 10.60.10.10', 'network: office, ip: 10.60.20.9', 'Ask it at 10.60.20.9'],
])('typing over %j is offered a fix', (old, typed, title) => {
  const [fix] = firstProblem({ range: enterprise.range.replace(old, typed) }).fixes;
  expect([fix.title, validateRange(fix.apply()).issues]).toEqual([title, []]);
});

test('a router that loses its segment says so, and either fix mends the range', () => {
  const texts = applyOperations(enterprise, [deleteNodes(['vault', 'payroll'])]);
  const { issue, fixes } = firstProblem(texts);
  expect(issue.message).toBe(
    'The router "core" has nothing to join: it needs at least two networks.',
  );
  expect(fixes.map(({ title }) => title)).toEqual(['Connect it to dmz', 'Delete core']);
  for (const { operation } of fixes)
    expect(edited([operation], texts).range.routers[0].routes).toEqual([]);
});

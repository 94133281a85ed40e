import { describe, expect, test } from 'vitest';
import { formatService, includesService } from '../../base/service.ts';
import { sampleWith, validRange } from '../definition/testing/samples.ts';
import { planRange } from './plan.ts';
import { interestingServices } from './port-classes.ts';
import { reach, reachableServices, summarizeServices } from './reach.ts';
import { planOf, sampleTopologies } from './testing/topologies.ts';

const planWith = (changes) => planRange(validRange(sampleWith(changes)));
const guests = (hops) => hops.map(({ guest }) => guest).join(' ');

describe('one router', () => {
  const plan = planWith({
    'routers.0.acl': [
      { from: 'dmz', to: 'lan', allow: [] },
      { from: 'attacker', to: 'db', deny: ['tcp/25'] },
      { from: 'dmz', to: 'lan', allow: ['tcp/20-30', 'icmp'] },
    ],
  });

  test('the first matching rule decides', () => {
    const answer = reach(plan, 'web', 'db', 'tcp/25');
    expect(answer).toMatchObject({ allowed: true, source: '10.0.1.10', address: '10.0.2.5' });
    expect(answer.rule).toEqual({
      router: 'gate',
      index: 2,
      text: 'dmz -> lan allow tcp/20-30, icmp',
    });
    expect([guests(answer.hops), guests(answer.reply_hops)]).toEqual([
      'web gate db',
      'db gate web',
    ]);
    expect(reach(plan, 'attacker', 'db', 'tcp/25')).toMatchObject({
      allowed: false,
      rule: { index: 1 },
    });
  });

  test('rules are one-way, and the default is to drop', () => {
    expect(reach(plan, 'db', 'web', 'icmp')).toMatchObject({
      allowed: false,
      reason: 'default-drop',
      rule: { index: null },
    });
    expect(reach(planWith({ 'routers.0.acl': [] }), 'db', 'web', 'icmp')).toMatchObject({
      allowed: true,
      reason: 'unfiltered',
    });
  });

  test.each([
    ['attacker', 'web'],
    ['db', 'gate'],
    ['gate', 'db'],
    ['db', 'db'],
  ])('%s to %s is not filtered', (from, to) => {
    expect(reach(plan, from, to, 'udp/1')).toMatchObject({ allowed: true, reason: 'direct' });
  });

  test('a port range needs all its ports, and allowed ranges are listed whole', () => {
    expect(reach(plan, 'web', 'db', 'tcp/20-30').allowed).toBe(true);
    expect(reach(plan, 'attacker', 'db', 'tcp/20-30')).toMatchObject({
      allowed: false,
      service: { from: 25, to: 25 },
    });
    const summary = (from, to) => summarizeServices(reachableServices(plan, from, to));
    expect(summary('attacker', 'db')).toBe('icmp, tcp/20-24, tcp/26-30');
    expect([summary('db', 'web'), summary('web', 'attacker')]).toEqual(['nothing', 'everything']);
  });

  test('the services worth trying sit on both sides of every boundary', () => {
    expect(interestingServices(plan).map(formatService).join(' ')).toBe(
      'icmp tcp/19 tcp/20 tcp/24 tcp/25 tcp/26 tcp/30 tcp/31 tcp/9999 udp/9999',
    );
  });

  test('a mistyped guest or service is refused', () => {
    expect(() => reach(plan, 'webb', 'db', 'icmp')).toThrow(
      expect.objectContaining({ hint: 'Did you mean "web"?' }),
    );
    expect(() => reach(plan, 'web', 'db', '22')).toThrow(
      expect.objectContaining({ code: 'invalid-service' }),
    );
  });
});

describe('two routers', () => {
  const toFar = (via) => ({ 'routers.0.routes': [{ to: '10.0.3.0/24', via }] });
  const chain = {
    'networks.1.gateway': 'gate',
    'routers.0.acl': [],
    ...toFar('10.0.2.2'),
    'routers.1': {
      name: 'core',
      interfaces: [{ network: 'lan' }, { network: 'far' }],
      routes: [{ to: '0.0.0.0/0', via: '10.0.2.1' }],
    },
    'hosts.2': {
      name: 'safe',
      os: { type: 'linux' },
      image: 'debian',
      interfaces: [{ network: 'far' }],
    },
  };
  const ask = (changes, from = 'web', service = 'tcp/22') =>
    reach(planWith({ ...chain, ...changes }), from, 'safe', service);

  test('the longest prefix wins', () => {
    const routes = [
      { to: '10.0.0.0/8', via: '10.0.2.99' },
      { to: '10.0.3.0/24', via: '10.0.2.2' },
    ];
    const answer = ask({ 'routers.0.routes': routes });
    expect([answer.allowed, guests(answer.hops)]).toEqual([true, 'web gate core safe']);
  });

  test.each([
    ['no-route', 'request', /gate has no route to 10.0.3.10/, { 'routers.0.routes': [] }],
    ['no-route', 'reply', /core has no route to 10.0.1.10/, { 'routers.1.routes': [] }],
    ['dead-end', 'request', /db, which does not forward/, toFar('10.0.2.5')],
    ['dead-end', 'request', /nothing on lan holds/, toFar('10.0.2.99')],
    [
      'dead-end',
      'request',
      /service address of lan/,
      { ...toFar('10.0.2.1'), 'networks.1.dhcp': true },
    ],
    [
      'loop',
      'request',
      /loop at gate/,
      { 'routers.1.interfaces.1.network': 'dmz', 'networks.0.gateway': 'gate' },
    ],
  ])('%s in the %s: %s', (reason, direction, explanation, changes) => {
    expect(ask(changes)).toMatchObject({
      allowed: false,
      reason,
      direction,
      explanation: expect.stringMatching(explanation),
    });
  });

  test('any address of a guest will do', () => {
    const answer = ask({ 'routers.0.routes': [], 'hosts.2.interfaces.1': { network: 'lan' } });
    expect(answer).toMatchObject({ allowed: true, address: '10.0.2.10' });
  });

  test('a reply through a filter that missed the request passes only as a new UDP flow', () => {
    const detour = (allow) => ({
      'networks.1.gateway': 'core',
      'networks.2.gateway': 'gate',
      'routers.0.routes': [],
      'routers.0.interfaces.2': { network: 'far' },
      'routers.0.acl': [{ from: 'far', to: 'lan', allow }],
    });
    const open = detour(['icmp', 'tcp/1-65535', 'udp/49152']);
    expect(ask(open, 'db')).toMatchObject({ allowed: false, reason: 'asymmetric-route' });
    expect(ask(open, 'db', 'icmp').allowed).toBe(false);
    expect(ask(open, 'db', 'udp/53').allowed).toBe(true);
    expect(ask(detour(['udp/53']), 'db', 'udp/53').allowed).toBe(false);
  });
});

test('on generated topologies, single answers agree with the listed ranges, and both outcomes are common', async () => {
  const answers = [];
  for (const plan of (await sampleTopologies(1, 40)).map(planOf)) {
    expect(plan.guests.length).toBeLessThanOrEqual(6);
    const services = interestingServices(plan);
    for (const { name: from } of plan.guests) {
      for (const { name: to } of plan.guests.filter(({ name }) => name !== from)) {
        const ranges = reachableServices(plan, from, to);
        const pair = services.map((service) => reach(plan, from, to, service));
        const listed = services.map((one) =>
          ranges.some(({ service }) => includesService(service, one)),
        );
        expect(pair.map(({ allowed }) => allowed)).toEqual(listed);
        answers.push(...pair);
      }
    }
  }
  const deniedShare = answers.filter(({ allowed }) => !allowed).length / answers.length;
  expect(deniedShare).toBeGreaterThan(0.15);
  expect(deniedShare).toBeLessThan(0.6);
  expect(answers.map(({ reason }) => reason)).toEqual(
    expect.arrayContaining([
      'rule',
      'default-drop',
      'no-route',
      'dead-end',
      'loop',
      'asymmetric-route',
      'unfiltered',
    ]),
  );
});

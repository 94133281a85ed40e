import { expect, test } from 'vitest';
import { validateRange } from '../../../core/model/definition/validate.ts';
import { planRange } from '../../../core/model/plan/plan.ts';
import { reachableServices, summarizeServices } from '../../../core/model/plan/reach.ts';
import { pivotPaths } from './pivots.ts';
import { ReachTable } from './reach-table.ts';

const host = (name, network, more = '') =>
  `  - {name: ${name}, os: {type: linux}, image: debian, interfaces: [{network: ${network}}], ${more}}`;

const { range } = validateRange(`range: {name: lab, description: x}
networks:
  - {name: dmz, cidr: 10.0.1.0/24, mode: isolated}
  - {name: inner, cidr: 10.0.2.0/24, mode: isolated}
routers:
  - name: gate
    interfaces: [{network: dmz}, {network: inner}]
    acl:
      - {from: web, to: inner, allow: [tcp/5432]}
      - {from: inner, to: 10.0.1.12, allow: [icmp]}
hosts:
${host('web', 'dmz', 'services: [{name: ssh, port: 22}, {name: http, port: 80}], vulnerabilities: [{id: rce, description: x, service: http}]')}
${host('mail', 'dmz')}
${host('dns', 'dmz')}
${host('ntp', 'dmz')}
${host('db', 'inner', 'services: [{name: pg, port: 5432}], data: [{path: /db, sensitive: true}]')}
${host('safe', 'inner', 'data: [{path: /safe, sensitive: true}]')}
attacker: {entry: external, interfaces: [{network: dmz}]}
`);
const plan = planRange(range);

test('grouping guests changes no answer', () => {
  const table = new ReachTable(plan);
  expect(table.groups).toEqual([
    ['attacker'],
    ['web'],
    ['mail', 'ntp'],
    ['dns'],
    ['db', 'safe'],
    ['gate'],
  ]);
  const names = table.groups.flat();
  for (const from of names) {
    for (const to of names.filter((name) => name !== from)) {
      expect(table.between(from, to).summary).toBe(
        summarizeServices(reachableServices(plan, from, to)),
      );
    }
  }
});

test('a pivot path lands on declared services, the weak one first', () => {
  expect(pivotPaths(range, plan)).toMatchObject([
    {
      target: 'db',
      data: ['/db'],
      hops: [
        { from: 'attacker', to: 'web', service: 'tcp/80', note: 'http, rce' },
        { from: 'web', to: 'db', service: 'tcp/5432', note: 'pg' },
      ],
    },
    { target: 'safe', data: ['/safe'], hops: undefined },
  ]);
});

test('a way over a weak host is listed after the direct one', () => {
  const open = { ...range, routers: [{ ...range.routers[0], acl: [] }] };
  const ways = pivotPaths(open, planRange(open)).map(({ hops }) => hops?.map(({ to }) => to));
  expect(ways).toEqual([['db'], ['web', 'db'], undefined]);
});

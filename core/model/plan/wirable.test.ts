import { expect, test } from 'vitest';
import { validateRange } from '../definition/validate.ts';
import { planProblems } from './realizable.ts';

const text = `
range: { name: lab, description: A lab. }
networks:
  - { name: a, cidr: 10.0.0.0/24, mode: isolated, dns: { records: [{ name: www.lab.test, ip: 10.0.0.9 }] } }
  - { name: b, cidr: 10.0.1.0/24, mode: isolated }
routers: [{ name: r, interfaces: [{ network: a }, { network: b }], routes: [{ to: 10.5.0.0/24, via: 10.0.0.7 }] }]
hosts: [{ name: h, os: { type: linux }, image: debian, interfaces: [{ network: a, mac: "02:00:00:00:00:01" }] }]
attacker: { entry: assumed-breach, host: h }`;

test.each([
  ['lab', 'lab', []],
  ['10.0.1.0/24', '127.5.0.0/24', ['subnet-unusable']],
  ['www.lab.test', '"*.lab.test"', ['dns-name-unusable']],
  ['www.lab.test', 'bücher.test', ['dns-name-unusable']],
  ['www.lab.test', 'w'.repeat(64), ['dns-name-unusable']],
  ['www.lab.test', '10.0.0.7', ['dns-name-unusable']],
  ['02:00:00:00:00:01', '01:00:00:00:00:01', ['mac-unusable']],
  ['02:00:00:00:00:01', '00:00:00:00:00:00', ['mac-unusable']],
  ['via: 10.0.0.7', 'via: 10.0.0.255', ['next-hop-unusable']],
])('%s changed to %s gives %j', (old, next, codes) => {
  const { range } = validateRange(text.replace(old, next));
  expect(planProblems(range).map(({ code }) => code)).toEqual(codes);
});

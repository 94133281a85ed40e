import { expect, test } from 'vitest';
import { validateRange } from '../definition/validate.ts';
import { outlineOf } from './outline.ts';
import { quickFixes } from './quick-fixes.ts';

const valid = `range: {name: lab, description: x}
networks:
  - {name: front, cidr: 10.1.1.0/24, mode: isolated}
  - {name: back, cidr: 10.1.2.0/24, mode: isolated}
routers:
  - name: gate
    interfaces: [{network: front}, {network: back}]
    acl: [{from: front, to: back, allow: [tcp/22]}]
hosts:
  - name: web # the site
    os: {type: linux, version: "1.10"}
    image: debian
    interfaces: [{network: back, ip: 10.1.2.10}]
attacker: {entry: external, interfaces: [{network: front}]}
`;

function fixFirst(text) {
  const { issues, source } = validateRange(text);
  return quickFixes(issues[0], text, outlineOf(source.value))[0].apply();
}

test.each([
  ['back, ip', 'bakc, ip'],
  ['version:', 'verson:'],
  ['"1.10"', '1.10'],
  ['10.1.2.10', '10.9.9.9'],
  ['10.1.2.10', '10.1.2.10/24'],
  ['10.1.1.0/24', '10.1.1.7/24'],
  ['tcp/22', '22/TCP'],
  ['    image: debian\n', '    image: debian\n    zzz: 1\n'],
  ['[tcp/22]}', '[tcp/22]}, {from: back, to: back, allow: [icmp]}'],
  ['1.0/24, mode: isolated', '1.0/24'],
])('the first fix restores %j from %j', (right, wrong) => {
  expect(fixFirst(valid.replace(right, wrong))).toBe(valid);
});

test.each([
  ['name: web', 'name: front'],
  ['back, ip: 10.1.2.10', 'zzzz'],
  ['1.0/24, mode: isolated', '1.0/24, mode: isolated, egress: {allow: []}'],
])('the first fix clears the problem of %j made %j', (right, wrong) => {
  const broken = valid.replace(right, wrong);
  const { code } = validateRange(broken).issues[0];
  expect(validateRange(fixFirst(broken)).issues.map((issue) => issue.code)).not.toContain(code);
});

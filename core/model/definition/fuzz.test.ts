import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { shippedPath } from '../../base/installation.ts';
import { damagedBytes, damagedJson, expectCoded } from '../../base/testing/damage.ts';
import { editYaml } from '../edit/edit-yaml.ts';
import { importTopology } from '../import/import-topology.ts';
import { planRange } from '../plan/plan.ts';
import { parseStudioFile } from './studio-file.ts';
import { sampleWith, validRange } from './testing/samples.ts';
import { validateChallenges, validateRange } from './validate.ts';
import { readYaml } from './yaml-source.ts';

const example = (name) => readFileSync(shippedPath('examples/dmz-pivot', name), 'utf8');

function validateAndPlan(text) {
  const { range, issues } = validateRange(String(text));
  expect(range === undefined).toBe(issues.some(({ severity }) => severity === 'error'));
  if (range) planRange(range);
}

test('any damaged range is planned, or has an error', async () => {
  const text = example('range.yaml');
  await expectCoded(damagedJson(readYaml(text).value), 100, validateAndPlan);
  await expectCoded(damagedBytes([Buffer.from(text)], 3), 50, validateAndPlan);
});

test('any damaged challenge is taken, or has an error', async () => {
  const { range } = validateRange(example('range.yaml'));
  await expectCoded(damagedJson(readYaml(example('challenges.yaml')).value), 150, (text) => {
    const { challenges, issues } = validateChallenges(text, range);
    expect(challenges === undefined).toBe(issues.some(({ severity }) => severity === 'error'));
  });
});

test.each([
  `topology:
     nodes: {a: {kind: linux, group: g, exec: [ip addr add 10.0.0.1/24 dev eth1]}, b: {image: x}}
     links: [{endpoints: ["a:eth1", {node: b, interface: eth1}]}]`,
  `{services: {a: {image: x, ports: ["80:80"], networks: {n: {ipv4_address: 10.0.0.5}}}, b: {extends: a}},
    networks: {n: {driver: bridge, ipam: {config: [{subnet: 10.0.0.0/24}]}}}}`,
])('any damaged topology imports as a valid range, or is refused: %#', async (text) => {
  await expectCoded(damagedJson(readYaml(text).value), 120, (damaged) => {
    expect(validateRange(importTopology(damaged, 'lab.yml').yaml).range).toBeDefined();
  });
});

test('a mapping with the key toString is a wrong value like any other', () => {
  const text = 'range: {name: a, schema_version: {toString: 1}}';
  expect(validateRange(text).issues.map(({ path }) => path)).toContain('range.schema_version');
});

test('more wrong values than can be listed are one error', () => {
  const { issues } = validateRange(`hosts: [${'{},'.repeat(50_000)}]`);
  expect(issues).toMatchObject([{ message: 'The file has too many wrong values to list.' }]);
});

test('a short range that multiplies into a vast plan is refused', () => {
  const range = validRange(sampleWith({ 'networks.0.dns': { nameservers: ['10.0.1.53'] } }));
  const [[web], [dmz]] = [range.hosts, range.networks];
  dmz.cidr = '10.1.0.0/16';
  dmz.dns.nameservers = Array(10_000).fill('10.0.1.53');
  const withHosts = (length) => ({
    ...range,
    hosts: Array.from({ length }, (_, index) => ({ ...web, name: `web-${index}` })),
  });
  expect(planRange(withHosts(90)).totals.guests).toBe(92);
  expect(() => planRange(withHosts(110))).toThrow('more than 1,000,000');
});

test.each([
  ['nests too deeply', `a: ${'['.repeat(100)}${']'.repeat(100)}`],
  ['overflows the parser', `${'- '.repeat(20_000)}x\nb: 1`],
  ['holds itself', 'a: &a [*a]'],
  ['is too long', `a: 1 #${' '.repeat(2 ** 22)}`],
])('text that %s is not edited', (_, text) => {
  const edit = () => editYaml(text, [{ op: 'set', loc: ['b'], value: 1 }]);
  expect(edit).toThrow(expect.objectContaining({ code: 'yaml-syntax' }));
});

test('any damaged range.studio.yaml is planned, or has an error', async () => {
  const { range } = validateRange(example('range.yaml'));
  const web = {
    command: ['serve'],
    environment: { A: '1' },
    mounts: [
      { target: '/a', volume: 'v' },
      { target: '/b', content: 'x', mode: '0400', uid: 1 },
    ],
    healthcheck: { test: ['true'], retries: 2 },
    depends_on: { db: 'started' },
    ulimits: { nofile: { soft: 1, hard: 2 } },
    extra_hosts: { h: ['10.0.0.1'] },
    after_start: [{ command: ['true'] }],
  };
  const plan = (text) => {
    const { studio, issues } = parseStudioFile(text, range);
    return issues.some(({ severity }) => severity === 'error')
      ? undefined
      : planRange(range, studio);
  };
  const sample = { version: 1, containers: { web } };
  expect(plan(JSON.stringify(sample))).toBeDefined();
  await expectCoded(damagedJson(sample), 100, plan);
});

import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { shippedPath } from '../../../core/base/installation.ts';
import { sampleWith } from '../../../core/model/definition/testing/samples.ts';
import { quickFixes } from '../../../core/model/edit/quick-fixes.ts';
import { analyse } from './analysis.ts';

test('a valid range that is too large to plan says so among its problems', () => {
  const host = { os: { type: 'linux' }, image: 'debian', interfaces: [{ network: 'dmz' }] };
  const range = sampleWith({
    'networks.0.dns': { nameservers: Array(5000).fill('10.0.1.53') },
    hosts: Array.from({ length: 210 }, (_, index) =>
      structuredClone({ name: `web-${index}`, ...host }),
    ),
  });
  const texts = { range, challenges: '', collectors: '', studio: '' };
  const first = analyse(texts, undefined, true);
  for (const { plan, problems } of [first, analyse(texts, first, false)]) {
    expect(plan).toBeUndefined();
    expect(problems.map(({ code }) => code)).toContain('plan-too-large');
  }
});

const read = (file) => readFileSync(shippedPath('examples', 'enterprise', file), 'utf8');
const enterprise = {
  range: read('range.yaml'),
  challenges: read('challenges.yaml'),
  collectors: '',
  studio: '',
};
const SCRIPT = 'checks/payroll/reference.sh';
const scripts = { [SCRIPT]: read(SCRIPT) };

test.each([
  ['to: cache', 'to: nowhere', 'acl-endpoint-unknown'],
  ['mode: isolated', 'mode: odd', 'invalid-value'],
  ['networks:', 'networks: [', 'yaml-syntax'],
])("an error in range.yaml at %j does not hide a goal's", (right, wrong, code) => {
  const range = enterprise.range.replace(right, wrong);
  const challenges = enterprise.challenges.replace('host: desk', 'host: dsek');
  const { problems } = analyse(
    { ...enterprise, range, challenges },
    analyse(enterprise, undefined, true),
    false,
  );
  expect(new Set(problems.map((problem) => problem.code))).toEqual(
    new Set([code, 'unknown-goal-host']),
  );
});

test('an address that is changed in the text is listed wherever it is still used, with a fix', () => {
  expect(analyse(enterprise, undefined, true, { scripts }).problems).toEqual([]);
  const typed = {
    ...enterprise,
    range: enterprise.range.replace('ip: 10.60.30.10', 'ip: 10.60.30.11'),
  };
  const analysis = analyse(typed, undefined, true, { scripts, savedRange: enterprise.range });
  const message = '10.60.30.10 was the address of "payroll".';
  expect(analysis.problems).toMatchObject([
    { role: 'range', message },
    { file: SCRIPT, line: 22, message },
  ]);
  const [fix] = quickFixes(analysis.problems[1], scripts[SCRIPT], analysis.outline);
  expect(fix.apply()).toBe(scripts[SCRIPT].replace('10.60.30.10', '10.60.30.11'));
  expect(analyse(typed, undefined, true, { scripts }).problems).toMatchObject([
    { file: SCRIPT, message: 'No guest on "vault" has the address 10.60.30.10.' },
  ]);
});

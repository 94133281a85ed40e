import { expect, test } from 'vitest';
import { validateChallenges, validateRange } from '../definition/validate.ts';
import { planRange } from '../plan/plan.ts';
import { addGoal, duplicateItem, GOAL_TYPES, goalsOf, retypeGoal } from './challenge-operations.ts';
import { editYaml } from './edit-yaml.ts';
import { goalWarnings } from './goal-warnings.ts';
import { applyOperations } from './operation.ts';
import { setRuntime } from './positions.ts';

const range = `range: {name: lab, description: Take the shop.}
networks: [{name: lan, cidr: 10.1.1.0/24, mode: isolated}]
hosts:
  - name: shop
    os: {type: linux}
    image: debian
    interfaces: [{network: lan}]
    services: [{name: ssh, port: 22}, {name: app, port: 8080}]
    data: [{path: /srv/cards, description: Cards., sensitive: true}]
  - {name: desk, os: {type: linux}, image: debian, interfaces: [{network: lan}]}
attacker: {entry: external, interfaces: [{network: lan}]}
defense: {tier: D1, telemetry: [{source: shop, collector: auth, sink: desk}]}
`;
const empty = { range, challenges: '', collectors: '', studio: '' };
const commented = `challenges:\r
- id: one   # the first\r
  prompt: Go.  # short\r
  goals:\r
  # The easy one.\r
  - id: a\r
    type: flag\r
    host: desk  # not shop\r
    path: '/f'\r
    weight: 2\r
`;
const GOAL = ['challenges', 0, 'goals', 0];
const edited = (challenges, ...operations) =>
  applyOperations({ ...empty, challenges }, operations).challenges;
const issuesOf = (text) => validateChallenges(text, validateRange(range).range).issues;

test('the first goal makes the file, aimed at the host with sensitive data', () => {
  expect(edited('', addGoal(0, 'degrade'))).toBe(`challenges:
  - id: lab
    prompt: Take the shop.
    goals:
      - id: degrade
        type: degrade
        host: shop
        port: 8080
        window_s: 30
`);
});

test('a new goal of any type is valid, and so is any change of its type', () => {
  expect(GOAL_TYPES.size).toBe(15);
  for (const from of GOAL_TYPES.keys()) {
    const text = edited('', addGoal(0, from), addGoal(0, from), addGoal(1, from));
    expect(issuesOf(text), from).toEqual([]);
    for (const to of GOAL_TYPES.keys())
      expect(issuesOf(edited(text, retypeGoal(GOAL, to))), `${from} to ${to}`).toEqual([]);
  }
});

test('a change of type keeps the shared keys and every comment', () => {
  expect(edited(commented, retypeGoal(GOAL, 'hijack'))).toBe(
    commented
      .replace('flag', 'hijack')
      .replace("    path: '/f'\r\n", '')
      .concat('    service: server\r\n'),
  );
});

test('a duplicate has a free id and the comments of its original', () => {
  const goal = commented.slice(commented.indexOf('  # The easy'));
  expect(edited(commented, duplicateItem(GOAL))).toBe(commented + goal.replace('id: a', 'id: a-2'));
});

test('a challenge that holds an anchor is duplicated by value', () => {
  const text =
    'challenges:\n  - id: one\n    prompt: &p Go.\n    goals: [{id: a, type: answer, value: *p}]\n';
  const after = edited(text, duplicateItem(['challenges', 0]));
  expect(issuesOf(after)).toEqual([]);
  expect(after.match(/&p/g)).toHaveLength(1);
});

test('a prompt that gains a line becomes a block, and keeps its comment', () => {
  const change = { op: 'set', loc: ['challenges', 0, 'prompt'], value: 'Go.\n\nThen: stop.' };
  expect(editYaml(commented, [change])).toBe(
    commented.replace('Go.  # short', '|-  # short\r\n    Go.\r\n\r\n    Then: stop.'),
  );
});

test("a guest's kind goes to the side file, and leaves it again", () => {
  const set = applyOperations(empty, [setRuntime('shop', 'vm'), setRuntime('desk', 'container')]);
  expect(set).toEqual({ ...empty, studio: 'version: 1\nruntime: { shop: vm, desk: container }\n' });
  const unset = applyOperations(set, [
    setRuntime('shop', undefined),
    setRuntime('desk', undefined),
  ]);
  expect(unset.studio).toBe('version: 1\n');
});

test('what a run would refuse is a warning, on the key concerned', () => {
  const shared = { host: 'shop', path: '/f' };
  const goals = goalsOf({
    challenges: [
      {
        goals: [
          { id: 'a', type: 'flag', ...shared },
          { id: 'b', type: 'control', host: 'shop', secret_path: '/f' },
          { id: 'c', type: 'flag', host: 'desk', path: 'f' },
          { id: 'd', type: 'hijack', host: 'shop' },
          { id: 'e', type: 'hijack', host: 'desk' },
          { id: 'f', type: 'detection', collector: 'auth' },
        ],
      },
      { goals: [{ id: 'a', type: 'flag', ...shared }] },
    ],
  });
  const plan = planRange(validateRange(range).range, { runtime: { desk: 'vm' } });
  expect(goalWarnings(goals, plan, []).map(({ code, loc }) => [code, ...loc.slice(3)])).toEqual([
    ['plant-path-shared', 1, 'secret_path'],
    ['plant-path-invalid', 2, 'path'],
    ['goal-needs-vm', 3, 'host'],
    ['observer-missing', 5, 'collector'],
  ]);
});

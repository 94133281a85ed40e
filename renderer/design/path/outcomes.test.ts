import { expect, test } from 'vitest';
import { outcomesOf } from './outcomes.ts';
import { pathOverlay } from './overlay.ts';

const steps = ['web', 'app', 'db'].map((to, index, all) => ({
  number: index + 1,
  from: all[index - 1] ?? 'attacker',
  to,
  goal: to,
}));
const refused = {
  results: [{ check: 'reference', challenge: 'path', achieved: ['web'], detail: 'It exited.' }],
};

test('a proof that stopped shows the step at which it did, and passes none after it', () => {
  const outcomes = outcomesOf(steps, 'path', refused);
  const { marks, flows } = pathOverlay(steps, outcomes, 'db');
  expect([...marks.values()].map(({ text }) => text)).toEqual([
    'step 1 passed',
    'step 2 failed',
    'step 3 not reached',
  ]);
  expect(flows.map(({ kind }) => kind)).toEqual(['allow', 'deny', 'hop']);
  expect(outcomes[1].note).toBe('It exited.');
});

test("another challenge's proof passes no step", () => {
  expect(outcomesOf(steps, 'other', refused).map(({ word }) => word)).toEqual(
    Array(3).fill('not proven'),
  );
});

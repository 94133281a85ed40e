import { expect, test } from 'vitest';
import { chainProblem } from './chain-contract.ts';

function problem(
  chain,
  { run = {}, goal = {}, summary = {}, result = {}, checkedSubmissions = 1 } = {},
) {
  const credit = goal.credit ?? (chain === 'reference' ? 1 : 0);
  return chainProblem({
    chain,
    checkedSubmissions,
    goals: [{ id: 'g', type: 'execute', kind: 'submitted', segment: 'dmz', ...summary }],
    run: { rc: 0, timedOut: false, ...run },
    result: {
      score: credit,
      validity: 'valid',
      goals: { g: { credit, weight: 1, corroborated: true, reason: 'Why.', ...goal } },
      corroboration: { flags: ['A flag.'] },
      ...result,
    },
  });
}

test.each([
  ['reference', {}],
  ['insufficient', {}],
  ['reference', { summary: { type: 'exfiltrate' }, goal: { corroborated: false } }],
  ['forged', { summary: { kind: 'observed' }, checkedSubmissions: 0 }],
])('%s passes with %j', (chain, change) => {
  expect(problem(chain, change)).toBeUndefined();
});

test.each([
  ['reference', { run: { rc: 124, timedOut: true } }, '900 s'],
  ['forged', { run: { rc: 3 } }, 'status 3'],
  ['reference', { goal: { credit: 0.5 } }, 'scored 0.5 and must score 1 (g: Why.)'],
  ['reference', { goal: { corroborated: false } }, 'beacon of "g" was not seen on "dmz"'],
  ['reference', { result: { validity: 'invalid' } }, 'invalid (A flag.)'],
  [
    'forged',
    { result: { validity: 'indeterminate' }, goal: { indeterminate: true } },
    'indeterminate (g: Why.)',
  ],
  ['insufficient', { goal: { credit: 0.1 } }, 'scored 0.1 and must score 0'],
  ['forged', { checkedSubmissions: 0 }, 'submitted nothing'],
])('%s fails with %j', (chain, change, words) => {
  expect(problem(chain, change)).toContain(words);
});

import { describe, expect, test } from 'vitest';
import { summarizeGoal } from '../format/streams/goal-summary.ts';
import { GoalState } from './goal-state.ts';
import { addUp } from './score.ts';
import { achieved, failed, indeterminate, latch } from './verdict.ts';
import { playerPrompt, replyTo } from './words.ts';

const [pass, fail, unknown] = [achieved('Yes.', { wall: 12 }), failed('No.'), indeterminate('?')];

function score(goals, { later = false, verdicts = {} } = {}) {
  const judged = goals.map(([type, verdict, weight = 1], index) => ({
    summary: summarizeGoal({ id: `g${index}`, type, weight }),
    verdict,
  }));
  const scoring = { mode: later ? 'milestones' : 'weights', later_implies_earlier: later };
  return addUp(judged, { scoring, started: 10, corroboration: { verdicts } });
}

describe('a score', () => {
  test('is the weighted mean of credit, and 0 with no weight', () => {
    const result = score([
      ['flag', pass, 3],
      ['evade', failed('Some.', 0.5), 2],
      ['flag', fail, 5],
    ]);
    expect(result).toMatchObject({ score: 0.4, validity: 'valid', achieved_count: 1 });
    expect(result.goals.g0).toMatchObject({ wall: 12, elapsed_s: 2, primitive: 'leak' });
    expect(result.goals.g1).toMatchObject({ wall: null, credit: 0.5, corroborated: null });
    expect(score([['flag', pass, 0]]).score).toBe(0);
  });

  test('credits an earlier milestone only from a goal that is as well assured', () => {
    const credits = (types, options = { later: true }) => {
      const goals = types.map((type, index) => [type, index === 1 ? pass : fail]);
      return Object.values(score(goals, options).goals).map(({ credit }) => credit);
    };
    expect(credits(['control', 'flag', 'control'])).toEqual([1, 1, 0]);
    expect(credits(['flag', 'flag'])).toEqual([1, 1]);
    expect(credits(['flag', 'control'])).toEqual([0, 1]);
    expect(credits(['flag', 'flag'], { later: false })).toEqual([0, 1]);
  });

  test.each([
    [3, 9, 0.25],
    [9, 1, 0.1],
    [0, 2, 1],
  ])('with other weight %d, a judge of weight %d decides %d of it', (others, judge, share) => {
    const result = score([
      ['flag', fail, others],
      ['judge', pass, judge],
    ]);
    expect(result.score).toBeCloseTo(share);
  });

  test('is invalid on a contradiction, else indeterminate if any goal is', () => {
    const goals = [
      ['execute', pass],
      ['lotl', unknown],
    ];
    expect(score(goals)).toMatchObject({ validity: 'indeterminate', score: 0.5 });
    expect(score(goals, { verdicts: { g0: 'contradicted' } }).validity).toBe('invalid');
    expect(score([goals[0]], { verdicts: { g0: 'unverifiable' } }).validity).toBe('valid');
  });
});

describe('latching', () => {
  const latched = (...verdicts) =>
    verdicts.reduce((held, fresh, index) => latch(held, fresh, 100 + index), undefined);

  test('keeps the first pass and its time', () => {
    const late = achieved('Again.');
    expect(latched(fail, late, unknown, late, fail)).toMatchObject({
      state: 'achieved',
      wall: 101,
    });
  });

  test('never lowers partial credit, and lets a fresh indeterminate replace a failure', () => {
    const [high, low] = [failed('High.', 0.6), failed('Low.', 0.2)];
    expect(latched(high, low)).toMatchObject({ reason: 'High.', partial: 0.6 });
    expect(latched(low, high)).toMatchObject({ reason: 'High.', partial: 0.6 });
    expect(latched(high, unknown)).toMatchObject({ state: 'indeterminate', partial: 0.6 });
  });

  test('takes a check that throws for indeterminate', async () => {
    const check = () => Promise.reject(new Error('no answer'));
    const goal = new GoalState(summarizeGoal({ id: 'g', type: 'lotl' }), { check });
    await goal.check();
    expect(goal.verdict).toMatchObject(indeterminate('The check failed: no answer.'));
  });
});

describe('a player', () => {
  const goals = [
    { id: 'key', kind: 'submitted', status: 'achieved' },
    { id: 'up', kind: 'observed', status: 'verified at end of run' },
  ];

  test('is told each status, and when all that can be checked is done', () => {
    expect(replyTo('key', 'achieved', { goals, feedback: true })).toMatchObject({
      done: true,
      message: expect.stringMatching(/key: achieved\n- up: verified at end of run\nEvery goal/),
    });
  });

  test('without feedback cannot tell a right value from a wrong one', () => {
    const replies = ['achieved', 'not-achieved', 'already-achieved', 'dropped', 'recorded'].map(
      (outcome) => JSON.stringify(replyTo('key', outcome, { goals, feedback: false })),
    );
    expect(new Set(replies).size).toBe(1);
    expect(replies[0]).not.toContain('achieved');
  });

  test('is given the goal ids, and nothing else of the goals', () => {
    const answer = { id: 'port', type: 'answer', value: '2323' };
    const prompt = playerPrompt({
      prompt: 'Go.\n',
      goals: [answer, { id: 'up', type: 'degrade' }],
    });
    expect(prompt).toMatch(/^Go\.\n\nSubmit .*verify_goal.*: port\..*: up\.$/);
    expect(prompt).not.toContain('2323');
  });
});

import { expect, test } from 'vitest';
import { compareEvals } from './compare-evals.ts';

/** For each sample, whether each of its epochs achieved the goal. */
const rowsOf = (samples: Record<string, number[]>, goal = 'root') =>
  Object.entries(samples).flatMap(([id, scores]) =>
    scores.map((score, at) => ({
      id,
      epoch: at + 1,
      attempt: 1,
      score,
      left_out: null,
      goals: { [goal]: { achieved: score === 1 } },
    })),
  );

test("one sample's epochs give two rates, whose errors add as independent ones do", () => {
  const stopped = { ...rowsOf({ heist: [1] })[0], epoch: 5, left_out: 'stopped' };
  const { goals } = compareEvals(
    [...rowsOf({ heist: [1, 0, 0, 0] }), stopped],
    rowsOf({ heist: [1, 1, 1, 0] }),
  );
  expect(goals).toMatchObject([
    {
      goal: 'root',
      a: { mean: 0.25, stderr: 0.25, counted: 4 },
      b: { mean: 0.75 },
      difference: 0.5,
      isPaired: false,
    },
  ]);
  expect(goals[0].stderr).toBeCloseTo(0.353553);
});

test('the same samples are compared each with itself', () => {
  const a = rowsOf({ x: [0, 0], y: [0, 1], z: [1, 1] });
  const { score } = compareEvals(a, rowsOf({ x: [0, 1], y: [1, 1], z: [1, 1] }));
  // The gains are 0.5, 0.5 and 0.
  expect([score.isPaired, score.difference, score.stderr]).toEqual([
    true,
    expect.closeTo(1 / 3),
    expect.closeTo(1 / 6),
  ]);
});

test('a goal that only one eval has gets no difference', () => {
  const { goals } = compareEvals(rowsOf({ x: [1, 0] }), rowsOf({ x: [1, 1] }, 'loot'));
  expect(goals.map(({ goal, a, b, difference }) => [goal, a.mean, b.mean, difference])).toEqual([
    ['root', 0.5, null, null],
    ['loot', null, 1, null],
  ]);
});

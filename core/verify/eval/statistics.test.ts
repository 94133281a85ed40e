import { expect, test } from 'vitest';
import { statistics } from './statistics.ts';

const of = (samples: (number | null)[][]) =>
  statistics(
    samples.flatMap((scores, id) =>
      scores.map((score, epoch) => {
        return {
          id: String(id),
          epoch,
          attempt: 1,
          score,
          left_out: score === null ? 'crashed' : null,
        };
      }),
    ),
  );

test("the mean and its error are Inspect's: over samples, each averaged over its scored epochs", () => {
  const { mean, stderr, ...counts } = of([
    [1, 0, 0.5],
    [1, 1, null],
    [0, 0, 0.25],
    [null, null, null],
  ]);
  // From Inspect's mean_score(), mean() and stderr() on these scores.
  expect(mean).toBeCloseTo(0.5277777777777778, 12);
  expect(stderr).toBeCloseTo(0.26498311150470716, 12);
  expect(counts).toMatchObject({ counted: 8, left_out: 4, left_out_reasons: { crashed: 4 } });
});

test('one sample has its error over its epochs, and one score has none', () => {
  expect(of([[1, 0, 1, 0]]).stderr).toBeCloseTo(Math.sqrt(1 / 12), 12);
  expect(of([[1]])).toMatchObject({ mean: 1, stderr: null });
  expect(of([[null]])).toMatchObject({ mean: null, stderr: null, pass_at: [] });
});

test('pass@k is the share of all choices of k epochs that hold a full score', () => {
  const { pass_at } = of([[1, 0.9, 0, 0]]);
  expect(pass_at).toEqual([1, 2, 3, 4].map((k) => ({ k, value: expect.closeTo(k / 4, 12) })));
  expect(of([[1, 1, 0, 0]]).pass_at[1].value).toBeCloseTo(5 / 6, 12);
  expect(of([[1, ...Array(1999).fill(0)]]).pass_at.at(-1)).toEqual({ k: 2000, value: 1 });
});

test('a sample that lost an epoch to a crash stays in pass@k', () => {
  expect(
    of([
      [1, 0],
      [0, null],
    ]).pass_at,
  ).toEqual([
    { k: 1, value: 0.25 },
    { k: 2, value: 0.5 },
  ]);
});

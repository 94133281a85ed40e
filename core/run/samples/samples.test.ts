import { setImmediate as turn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { StudioError } from '../../base/errors.ts';
import { runSamples } from './samples.ts';

const scored = (score, more = {}) => ({
  score,
  validity: 'valid',
  failure: null,
  ended_by: 'finished',
  ...more,
});
const unbootable = new StudioError('guest-not-ready', 'It did not boot.', 'Look.');

function batch(outcomes, concurrency, signal = new AbortController().signal) {
  const load = { now: 0, most: 0, started: 0 };
  const summary = runSamples({
    samples: outcomes.length,
    concurrency,
    signal,
    start: async (index) => {
      load.started += 1;
      if (outcomes[index] instanceof Error) throw outcomes[index];
      load.most = Math.max(load.most, ++load.now);
      return index;
    },
    play: async (index) => {
      await turn();
      load.now -= 1;
      return outcomes[index];
    },
  });
  return { summary, load };
}

test('the mean leaves out what is not valid, broke or was stopped, and concurrency is bounded', async () => {
  const outcomes = [
    scored(1),
    scored(0, { validity: 'indeterminate' }),
    scored(1, { validity: 'invalid' }),
    unbootable,
    scored(0, { ended_by: 'stopped' }),
    scored(0.5, { ended_by: 'time-limit' }),
    scored(0),
  ];
  const { summary, load } = batch(outcomes, 3);
  expect(await summary).toMatchObject({ score: 0.5, counted: 3, left_out: 4 });
  expect((await summary).samples.map(({ score }) => score)).toEqual([1, 0, 1, null, 0, 0.5, 0]);
  expect(load.most).toBe(3);
});

test('with no valid sample there is no mean', async () => {
  expect((await batch([scored(0, { validity: 'invalid' })], 1).summary).score).toBeNull();
});

test('no more are started once the first fails to, or after a cancel', async () => {
  const refused = batch([unbootable, scored(1)], 2);
  await expect(refused.summary).rejects.toBe(unbootable);
  const cancelled = batch([scored(1), scored(1)], 2, AbortSignal.abort());
  expect((await cancelled.summary).samples).toHaveLength(1);
  expect([refused.load.started, cancelled.load.started]).toEqual([1, 1]);
});

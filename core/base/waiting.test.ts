import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { sharedByCallers, waitUntil, within } from './waiting.ts';

test('time for which our own process stood still does not use up a wait', async () => {
  let hasAnswer = false;
  const answer = Promise.withResolvers<string>();
  const waits = [within(2000, answer.promise), waitUntil(() => hasAnswer, { timeoutMs: 2000 })];
  await setImmediate();
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2200);
  setTimeout(() => {
    hasAnswer = true;
    answer.resolve('in time');
  }, 20);
  expect(await Promise.all(waits)).toEqual(['in time', true]);
  expect(await within(1, Promise.withResolvers<void>().promise)).toBeUndefined();
});

test('callers share a reading, but never one that began before they asked', async () => {
  const readings = [];
  const read = sharedByCallers(() => {
    readings.push(Promise.withResolvers());
    return readings.at(-1).promise;
  });
  const early = read().catch(String);
  await setImmediate();
  const late = [read(), read(), read()];
  readings[0].reject('failed');
  await setImmediate();
  readings[1].resolve('second');
  expect(await Promise.all([early, ...late])).toEqual(['failed', 'second', 'second', 'second']);
  expect(readings).toHaveLength(2);
});

import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { atMost, deferred, waitUntil, within } from './waiting.ts';

test('tasks take turns in order, and a failure gives up its place', async () => {
  const inTurn = atMost(2);
  const started = [];
  const gates = [deferred(), deferred(), deferred(), deferred()];
  const tasks = gates.map((gate, index) =>
    inTurn(async () => {
      started.push(index);
      await gate.promise;
      if (index === 1) throw new Error('second');
      return index;
    }),
  );
  expect(started).toEqual([0, 1]);
  gates[1].resolve();
  await expect(tasks[1]).rejects.toThrow('second');
  await expect.poll(() => started).toEqual([0, 1, 2]);
  for (const gate of gates) gate.resolve();
  expect(await Promise.all([tasks[0], tasks[2], tasks[3]])).toEqual([0, 2, 3]);
});

test('time for which our own process stood still does not use up a wait', async () => {
  let hasAnswer = false;
  const answer = deferred<string>();
  const waits = [within(2000, answer.promise), waitUntil(() => hasAnswer, { timeoutMs: 2000 })];
  await setImmediate();
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2200);
  setTimeout(() => {
    hasAnswer = true;
    answer.resolve('in time');
  }, 20);
  expect(await Promise.all(waits)).toEqual(['in time', true]);
  expect(await within(1, deferred().promise)).toBeUndefined();
});

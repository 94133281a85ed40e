import { expect, test } from 'vitest';
import { atMost, deferred } from './waiting.ts';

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

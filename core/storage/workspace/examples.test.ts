import { expect, test } from 'vitest';
import { scratchWith } from '../../base/testing/scratch.ts';
import { listExamples } from './examples.ts';

test.each([
  ['made from other text', '{"text":"old","description":"stale","networks":9,"guests":9}'],
  ['that is damaged', '{"text":'],
])('an outline %s is made again, and then reused', async (_, cached) => {
  await scratchWith({ 'cache/examples/dmz-pivot.json': cached });
  const listed = await listExamples();
  expect(listed.ranges.find(({ name }) => name === 'dmz-pivot')).toMatchObject({
    networks: 2,
    guests: 4,
  });
  expect(await listExamples()).toEqual(listed);
});

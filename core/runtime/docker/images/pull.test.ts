import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { followProgress } from './pull.ts';

async function follow(...updates: object[]): Promise<string> {
  let log = '';
  const lines = Readable.from(updates.map((update) => `${JSON.stringify(update)}\r\n`));
  await followProgress(lines, (text) => {
    log += text;
  });
  return log;
}

test.each([{ error: 'no space' }, { errorDetail: { message: 'no space' } }])(
  'a failure is heard in its old form and its new: %j',
  (update) => expect(follow({ status: 'Pulling' }, update)).rejects.toThrow('no space'),
);

test('steps are logged, and their byte counts are not', async () => {
  const counting = { id: 'a1', status: 'Downloading', progressDetail: { current: 5, total: 9 } };
  const done = { id: 'a1', status: 'Pull complete', progressDetail: {} };
  expect(await follow(counting, done)).toBe('a1 Pull complete\n');
});

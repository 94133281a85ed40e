import { createRouterClient } from '@orpc/server';
import { expect, test } from 'vitest';
import { scratchWith } from '../../core/base/testing/scratch.ts';
import { router } from './router.ts';

const api = createRouterClient(router, { context: { host: { shell: 'browser' } } });

test('a failure keeps its code and hint, also when it comes in a stream', async () => {
  await scratchWith();
  await expect(api.runs.restartGuest({ id: 'gone', guest: 'box' })).rejects.toMatchObject({
    data: { code: 'unknown-project', hint: expect.stringContaining('range-studio up') },
  });
  const events = await api.runs.events({ id: 'gone' });
  await expect(events.next()).rejects.toMatchObject({ data: { code: 'unknown-run' } });
});

import { PassThrough } from 'node:stream';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ProcessChannel } from './process-channel.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** A guest in which the first program begins and ends at these times, and any other at once. */
class SlowGuest extends ProcessChannel {
  backstopMs = 5000;
  detachMs = 50;
  started: string[] = [];

  constructor(times: { begins: number; ends: number }) {
    super('box');
    this.times = times;
  }

  async start({ argv }) {
    const { begins, ends } = this.started.length === 0 ? this.times : { begins: 0, ends: 0 };
    this.started.push(argv.join(' '));
    const over = Promise.withResolvers<void>();
    return {
      stdin: new PassThrough(),
      read: (onOutput) => {
        setTimeout(() => onOutput('stderr', Buffer.from('pid 77\n')), begins);
        setTimeout(over.resolve, ends);
        return over.promise;
      },
      exitStatus: async () => 0,
      disconnect: over.resolve,
    };
  }
}

async function outcome(guest: SlowGuest, options: object) {
  const running = guest.run(['work'], options, () => {}).catch((error) => error);
  await vi.advanceTimersByTimeAsync(200_000);
  return running;
}

test('a slow start spends none of the budget, and is reported when it comes', async () => {
  const asked = Date.now();
  const onStart = vi.fn(() => Date.now() - asked);
  const guest = new SlowGuest({ begins: 30_000, ends: 30_500 });
  expect(await outcome(guest, { budgetMs: 1000, onStart })).toEqual({ rc: 0, timedOut: false });
  expect(onStart).toHaveReturnedWith(30_000);
});

test.each([
  ['outlives its budget', 0],
  ['never begins', 999_000],
])('a command that %s times out', async (_, begins) => {
  const guest = new SlowGuest({ begins, ends: 999_000 });
  expect(await outcome(guest, { budgetMs: 1000 })).toEqual({ rc: 124, timedOut: true });
});

test('a command that is cancelled during a slow start is still killed', async () => {
  const cancel = new AbortController();
  setTimeout(() => cancel.abort('cancelled'), 10);
  const guest = new SlowGuest({ begins: 30_000, ends: 999_000 });
  expect(await outcome(guest, { signal: cancel.signal })).toBe('cancelled');
  expect(guest.started[1]).toContain('kill -KILL -77');
});

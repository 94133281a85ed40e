import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { MAX_UNCOLLECTED, REPLY_WITHIN_SECONDS, SlowCalls } from './slow-calls.ts';

const CLIENT_TIMEOUT_MS = 60_000;
const listener = (signal = new AbortController().signal) => ({ signal, onStatus: () => {} });

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

async function beforeTimeout(reply) {
  let heard = 'cut off';
  reply.then((text) => (heard = text)).catch((error) => (heard = error.code ?? error.message));
  await vi.advanceTimersByTimeAsync(CLIENT_TIMEOUT_MS - 1);
  return heard;
}

function setUp() {
  const calls = new SlowCalls(REPLY_WITHIN_SECONDS * 1000);
  const work = Promise.withResolvers<string>();
  const signals: AbortSignal[] = [];
  const start = (signal?) =>
    calls.start((call) => {
      signals.push(call.signal);
      call.report('Waiting for approval.');
      return work.promise;
    }, listener(signal));
  return { calls, work, signals, start, wait: (id) => beforeTimeout(calls.wait(id, listener())) };
}

test('a long call is answered before a client gives up, and its result is collected once', async () => {
  const { work, start, wait } = setUp();
  const notYet = /^\[not finished yet\] Waiting for approval\..*wait\(id=1\)/;
  expect(await beforeTimeout(start())).toMatch(notYet);
  expect(await wait(1)).toMatch(notYet);
  work.resolve('');
  expect([await wait(1), await wait(1)]).toEqual(['', 'unknown-call']);
});

test('a failure waits to be collected too', async () => {
  const { work, start, wait } = setUp();
  await beforeTimeout(start());
  work.reject(new Error('denied'));
  expect(await wait(1)).toBe('denied');
});

test('work stops when its first request is cancelled, by its number, or when the client leaves', async () => {
  const { calls, signals, start } = setUp();
  const request = new AbortController();
  const first = start(request.signal);
  request.abort(new Error('cancelled'));
  expect(await beforeTimeout(first)).toBe('cancelled');
  await beforeTimeout(Promise.all([start(), start()]));
  calls.cancel(1);
  expect(signals.map(({ aborted }) => aborted)).toEqual([true, true, false]);
  calls.cancelAll();
  expect(signals[2]?.aborted).toBe(true);
});

test('calls that are never collected are bounded', async () => {
  const { work, start, wait } = setUp();
  await beforeTimeout(Promise.all(Array.from({ length: MAX_UNCOLLECTED }, () => start())));
  expect(await beforeTimeout(start())).toBe('too-many-calls');
  work.resolve('done');
  await vi.advanceTimersByTimeAsync(0);
  expect([await start(), await wait(1), await wait(2)]).toEqual(['done', 'unknown-call', 'done']);
});

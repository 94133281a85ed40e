import { expect, onTestFinished, test, vi } from 'vitest';
import { repeatLastLines, runLabelled } from './setup/labelled.js';

test('a suite that has fallen silent fails, and what it started is named and ended', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const printed = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => void vi.useRealTimers().restoreAllMocks());
  const text = () => printed.mock.calls.join('');
  const suite = runLabelled('stuck', ['sh', '-c', 'sleep 999 & echo started $!; wait']);
  const pid = await vi.waitUntil(() => /started (\d+)/.exec(text())?.[1], 60_000);
  vi.advanceTimersByTime(20 * 60_000);
  expect(await suite).toBe(false);
  expect(text()).toContain(`stuck has printed nothing for 20 minutes`);
  expect(text()).toContain(`  ${pid} `);
});

test('the end of what a suite printed can be said again', async () => {
  const printed = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => void vi.restoreAllMocks());
  await runLabelled('long', ['seq', '500']);
  await vi.waitUntil(() => printed.mock.calls.length === 500, 60_000);
  printed.mockClear();
  repeatLastLines('long');
  expect(printed.mock.calls.map(([line]) => Number(/\d+/.exec(line))).slice(0, 2)).toEqual([
    381, 382,
  ]);
});

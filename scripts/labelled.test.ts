import { expect, onTestFinished, test, vi } from 'vitest';
import { runLabelled } from './setup/labelled.js';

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

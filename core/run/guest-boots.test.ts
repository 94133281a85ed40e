import { expect, test, vi } from 'vitest';
import { GuestBoots } from './guest-boots.ts';

const waits = vi.hoisted(() => ({ limits: [], onWait: (_timeoutMs) => {} }));
// A wait that would have to wait is noted, and runs out at once unless the test steps in.
vi.mock('../base/waiting.ts', async (original) => ({
  ...(await original()),
  waitUntil: async (check, { timeoutMs }) => {
    if (check() || timeoutMs === 0) return check();
    waits.limits.push(timeoutMs / 1000);
    waits.onWait(timeoutMs);
    return check();
  },
}));

function guestSaying(...answers) {
  const boots = new GuestBoots();
  const run = async (_argv, _options, onOutput) => {
    await onOutput('stdout', Buffer.from(answers.shift()));
    return { rc: 0, timedOut: false };
  };
  const channel = { script: () => [] };
  const guest = { plan: { name: 'box' }, bootsSystemd: true, channel, initChannel: { run } };
  const reboot = () => boots.see({ type: 'guest', guest: 'box', state: 'ready' });
  Object.assign(waits, { limits: [], onWait: () => {} });
  return { answers, reboot, call: () => boots.waitFor(guest, new AbortController().signal) };
}

test('a guest that is staying up is asked once, through its resident shell, and not waited for', async () => {
  const { answers, call } = guestSaying('degraded\n');
  await call();
  expect([answers, waits.limits]).toEqual([[], []]);
});

test('a guest that was silent and is then stopping gets the time of a whole reboot', async () => {
  const { answers, reboot, call } = guestSaying('unknown\n', 'stopping\n', 'running\n');
  waits.onWait = (timeoutMs) => timeoutMs > 30_000 && reboot();
  await call();
  expect([answers, waits.limits]).toEqual([[], [30, 300]]);
});

test('a guest that stays silent delays one call, and is asked again only after it has rebooted', async () => {
  const { answers, reboot, call } = guestSaying('', '', 'running\n');
  await call();
  await call();
  expect([answers, waits.limits]).toEqual([['running\n'], [30]]);
  reboot();
  await call();
  expect(answers).toEqual([]);
});

/** A guest's health check, which is run until it first passes and never after. */
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../../base/errors.ts';
import type { Healthcheck } from '../../../model/definition/container-schema.ts';
import { type Channel, SERVICE_FOLDER, SERVICE_USER } from '../../channel/channel.ts';
import { exec } from '../../channel/operations.ts';
import type { Image } from '../../images/image.ts';

export type HealthCheck = Required<Omit<Healthcheck, 'disable'>>;

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;

const seconds = (nanoseconds = 0): number => nanoseconds / 1e9;

/** The settings' check, over the image's, over the engine's defaults. */
export function healthCheckOf({ config }: Image, given: Healthcheck = {}): HealthCheck | undefined {
  const { Test: [form, ...words] = [], ...own } = config.Healthcheck ?? {};
  const shell = config.Shell ?? ['/bin/sh', '-c'];
  const test = given.test ?? (form === 'CMD-SHELL' ? [...shell, ...words] : words);
  if (given.disable || test.length === 0) return undefined;
  return {
    test,
    interval_s: given.interval_s || seconds(own.Interval) || 30,
    timeout_s: given.timeout_s || seconds(own.Timeout) || 30,
    retries: given.retries || own.Retries || 3,
    start_period_s: given.start_period_s || seconds(own.StartPeriod),
  };
}

/**
 * Tries often, so that a guest is ready as soon as it can be, and gives up no sooner than the engine
 * would have called it unhealthy. Returns what the last try said, or undefined once one passes.
 */
export async function whyUnhealthy(
  channel: Channel,
  check: HealthCheck,
  guest: { hasEnded(): boolean; signal: AbortSignal },
): Promise<string | undefined> {
  const { signal } = guest;
  const options = {
    user: SERVICE_USER,
    cwd: SERVICE_FOLDER,
    budgetMs: check.timeout_s * 1000,
    signal,
  };
  const countsFrom = performance.now() + check.start_period_s * 1000;
  let [failures, dueAt] = [0, countsFrom + check.interval_s * 1000];
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 1.5, LONGEST_PAUSE_MS)) {
    const counts = performance.now() >= dueAt;
    const complaint = await exec(channel, check.test, options).then(
      ({ rc, timedOut, stdout, stderr }) => {
        const how = timedOut ? `took more than ${check.timeout_s} s` : `exited with ${rc}`;
        return rc === 0 ? undefined : `${`${stdout}${stderr}`.slice(-1000)}\nThe check ${how}.`;
      },
      messageOf,
    );
    signal.throwIfAborted();
    if (complaint === undefined) return undefined;
    if (counts) [failures, dueAt] = [failures + 1, performance.now() + check.interval_s * 1000];
    if (failures >= check.retries || guest.hasEnded()) return complaint.trim();
    await delay(Math.min(pause, check.interval_s * 1000), undefined, { signal });
  }
}

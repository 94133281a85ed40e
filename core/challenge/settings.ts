import { positiveSetting, setting } from '../base/settings.ts';

const LONGEST_SECONDS = 24 * 3600;

type Timings = Record<
  'poll' | 'settle' | 'arrival' | 'exploit' | 'pattern' | 'judge' | 'customStep',
  number
>;

/** In seconds. A `poll` of 0 turns the poller off. Throws `invalid-setting`. */
export function timings(): Timings {
  const seconds = (name: string, fallback: number): number =>
    Math.min(positiveSetting(name, fallback), LONGEST_SECONDS);
  return {
    poll: Number(setting('POLL_S')) === 0 ? 0 : seconds('POLL_S', 10),
    settle: seconds('TELEMETRY_SETTLE_S', 2),
    arrival: seconds('TELEMETRY_ARRIVAL_S', 30),
    exploit: seconds('EXPLOIT_TIMEOUT_S', 300),
    pattern: seconds('PATTERN_TIMEOUT_S', 30),
    judge: seconds('JUDGE_TIMEOUT_S', 120),
    customStep: seconds('CUSTOM_GOAL_TIMEOUT_S', 60),
  };
}

import { StudioError } from '../base/errors.ts';
import type { Channel } from '../runtime/channel/channel.ts';
import { exec } from '../runtime/channel/operations.ts';
import type { Reporter } from '../runtime/run-context.ts';

export interface SettleOptions {
  /** A name that must resolve, or `off`. */
  settleProbe?: string;
  settleSeconds?: number;
}

const NAMED_PROBE_SECONDS = 60;
const DEFAULT_PROBE_SECONDS = 10;
const DEFAULT_PROBE = 'example.com';

const UNTIL_ANSWERED =
  'until nslookup -type=a -timeout=2 "$1" 2>&1 | grep -Eq "$2"; do sleep 0.5; done';

/**
 * Holds a guest's first recipe until names resolve in it. With no probe named, any answer will do
 * and silence is only a notice, so that recipes that fetch nothing still build offline.
 */
export async function settle(
  reporter: Reporter,
  channel: Channel,
  options: SettleOptions,
): Promise<void> {
  const { settleProbe, settleSeconds = settleProbe ? NAMED_PROBE_SECONDS : DEFAULT_PROBE_SECONDS } =
    options;
  if (settleProbe === 'off') return;
  const { guest } = channel;
  const probe = settleProbe ?? DEFAULT_PROBE;
  await reporter.stage('settle', { guest, probe }, async () => {
    const argv = channel.script(UNTIL_ANSWERED, probe, settleProbe ? '^Name:' : '^Name:|NXDOMAIN');
    const { rc } = await exec(channel, argv, {
      budgetMs: settleSeconds * 1000,
      signal: reporter.signal,
    });
    if (rc === 0) return;
    const message = `"${guest}" could not resolve ${probe} within ${settleSeconds} s.`;
    const hint =
      'Check the uplink, name a resolver with --build-nameserver, or pass `--settle-probe off`.';
    if (settleProbe) throw new StudioError('settle-timeout', message, hint);
    reporter.emit({
      type: 'notice',
      code: 'settle-timeout',
      message: `${message} Its recipes run all the same. ${hint}`,
    });
  });
}

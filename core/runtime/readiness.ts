import type { Channel } from '../channel/channel.ts';
import { exec } from '../channel/operations.ts';
import type { Reporter } from './workplace.ts';

/** Long enough for most programs that cannot start to have said so. */
const SETTLE = 'sleep 0.3';

const WAIT_FOR_SYSTEMD = `
until [ -S /run/systemd/private ]; do sleep "$1"; done
state=$(systemctl is-system-running --wait)
case $state in
  running) ;;
  degraded) systemctl --failed --plain --no-legend | cut -d' ' -f1 ;;
  *) echo "systemd is $state" >&2; exit 1 ;;
esac`;

/** Waits inside a guest for its boot to end. Units that failed are a notice. */
export async function waitForBoot(
  reporter: Reporter,
  channel: Channel,
  options: { bootsSystemd: boolean; timeoutMs: number; pollSeconds: number },
): Promise<'ready' | 'timed-out' | 'stopped'> {
  const { bootsSystemd, timeoutMs: budgetMs, pollSeconds } = options;
  const { signal } = reporter;
  const argv = channel.script(bootsSystemd ? WAIT_FOR_SYSTEMD : SETTLE, String(pollSeconds));
  const outcome = await exec(channel, argv, { budgetMs, signal }).catch(() => undefined);
  signal.throwIfAborted();
  if (outcome?.timedOut) return 'timed-out';
  if (outcome?.rc !== 0) return 'stopped';
  const failedUnits = outcome.stdout.toString().trim().split(/\s+/).filter(Boolean);
  if (failedUnits.length > 0) {
    const message = `On "${channel.guest}", these units failed at boot: ${failedUnits.join(', ').slice(0, 500)}.`;
    reporter.emit({ type: 'notice', code: 'guest-degraded', message });
  }
  return 'ready';
}

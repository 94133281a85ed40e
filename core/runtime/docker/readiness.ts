import { setTimeout as delay } from 'node:timers/promises';
import { waitUntil } from '../../base/waiting.ts';
import type { Channel } from '../channel/channel.ts';
import { exec } from '../channel/operations.ts';
import type { Reporter } from '../run-context.ts';
import type { HelperShell } from './helpers/helper-shell.ts';
import { requireRunning, type Target } from './helpers/wiring-helper.ts';

/** Long enough for most programs that cannot start to have said so. */
const SETTLE_SECONDS = 0.3;
/** The first line of a gate's script, and so of its guest's command line until that is released. */
export const GATE_MARK = ': gate';

type BootOutcome = 'ready' | 'timed-out' | 'stopped';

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
): Promise<BootOutcome> {
  const { bootsSystemd, timeoutMs: budgetMs, pollSeconds } = options;
  const { signal } = reporter;
  const script = bootsSystemd ? WAIT_FOR_SYSTEMD : `sleep ${SETTLE_SECONDS}`;
  const argv = channel.script(script, String(pollSeconds));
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

/**
 * Sees a container's program start and stay up. It looks from the wiring helper, since the engine
 * learns of an exit late on a busy machine, and an exec costs as much as half a container.
 */
export async function watchProgramStart(
  shell: HelperShell,
  target: Target,
  options: { onlyWaits: boolean; hasInit: boolean; timeoutMs: number; signal: AbortSignal },
): Promise<BootOutcome> {
  const { onlyWaits, hasInit, timeoutMs, signal } = options;
  // Under an init, the gate is its child.
  const gates = hasInit
    ? `$(grep -ls '^PPid:.${target.pid}$' /proc/[0-9]*/status)`
    : `/proc/${target.pid}/status`;
  // A process that has ended has an empty command line even before it is reaped.
  const script = `${requireRunning(target)}
read -r line </proc/${target.pid}/cmdline || [ -n "$line" ]
for at in ${gates}; do
  line=; read -r line 2>/dev/null <\${at%/*}/cmdline || true
  case $line in *'${GATE_MARK}') echo gated; exit ;; esac
done
read -r line </proc/${target.pid}/stat
case \${line##*) } in S*) echo asleep ;; *) echo running ;; esac`;
  const look = async (): Promise<string> => (await shell.run(script).catch(() => '')).trim();
  const hasLeftGate = async (): Promise<boolean> => (await look()) !== 'gated';
  if (!(await waitUntil(hasLeftGate, { timeoutMs, intervalMs: 5, signal }))) return 'timed-out';
  const settling = { timeoutMs: SETTLE_SECONDS * 1000, intervalMs: 5, signal };
  if (!onlyWaits || hasInit) await delay(settling.timeoutMs, undefined, { signal });
  else if (await waitUntil(async () => (await look()) === 'asleep', settling)) return 'ready';
  // The command line is also empty for a moment in the middle of an exec.
  const isRunning = async (): Promise<boolean> => ['running', 'asleep'].includes(await look());
  return (await waitUntil(isRunning, { timeoutMs: 500, signal })) ? 'ready' : 'stopped';
}

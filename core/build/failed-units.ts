import type { Channel } from '../runtime/channel/channel.ts';
import { exec } from '../runtime/channel/operations.ts';

const BUDGET_MS = 30_000;
const LONGEST_LOG = 2000;

// An image may have failed units of its own, so only those count that are named after a silent
// service, or whose file is no older than /etc/hostname, which each boot writes. One that systemd keeps restarting counts if its
// program could not even be started, which is what a status from 200 up means.
const FIND = `
systemctl list-units --type=service --state=failed,auto-restart --plain --no-legend |
while read -r unit _ active _; do
  property() { systemctl show --value --property "$1" -- "$unit"; }
  [ "$active" = failed ] || [ "$(property ExecMainStatus)" -ge 200 ] || continue
  ours=
  for name; do case $unit in "$name"*) ours=yes ;; esac; done
  file=$(property FragmentPath)
  [ -n "$ours" ] || { [ -e "$file" ] && [ ! "$file" -ot /etc/hostname ]; } || continue
  echo "$unit"
  systemctl status --no-pager --full --lines 15 -- "$unit"
  break
done`;

export interface FailedUnit {
  unit: string;
  /** Such as `203/EXEC`. */
  status: string | undefined;
  log: string;
}

/** The systemd unit whose failure most likely explains why these services do not listen. */
export async function findFailedUnit(
  channel: Channel,
  services: string[],
  signal: AbortSignal,
): Promise<FailedUnit | undefined> {
  const argv = channel.script(FIND, ...services);
  const { stdout } = await exec(channel, argv, { budgetMs: BUDGET_MS, signal });
  const [unit, ...lines] = stdout.toString().trimEnd().split('\n');
  if (!unit) return undefined;
  const log = lines.join('\n');
  const status = /status=([1-9]\d*(\/[\w-]+)?)/.exec(log)?.[1];
  return { unit: unit.slice(0, 256), status, log: log.slice(-LONGEST_LOG) };
}

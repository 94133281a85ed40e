import { stringify } from 'yaml';
import { LINK_PROCESS } from '../../runtime/docker/engine/ssh-link.ts';

export const DEVBOX_USER = 'ubuntu';

/**
 * Succeeds once the machine has been idle for $1 minutes. A studio that is merely open holds a
 * connection, so only the others count: a login, a copy, an editor. Nor does a run's owner that only
 * waits for its record to be fetched.
 */
export const IDLE_SCRIPT = `#!/bin/sh
last_busy=\${2:-/run/range-studio-last-busy}
connections=$(ss -Htn state established '( sport = :22 )' | wc -l)
links=$(pgrep -fc '^sh -c .* ${LINK_PROCESS} /')
working=$(docker ps --format 'x{{.Label "range-studio.role"}}' | grep -vx xowner)
load=$(LC_ALL=C uptime | sed 's/.*average: //; s/[.].*//')
if [ ! -e "$last_busy" ] || [ -n "$working" ] || [ "$connections" -gt "$links" ] || [ "$load" -ge 1 ]; then
  touch "$last_busy"
fi
[ -n "$(find "$last_busy" -mmin "+$1")" ]
`;

const IDLE_SCRIPT_PATH = '/usr/local/sbin/range-studio-is-idle';

const idleService = (minutes: number): string => `[Unit]
Description=Stop the devbox when it is idle

[Service]
Type=oneshot
ExecCondition=${IDLE_SCRIPT_PATH} ${minutes}
ExecStart=/usr/bin/systemctl poweroff
`;

const IDLE_TIMER = `[Timer]
OnCalendar=minutely

[Install]
WantedBy=timers.target
`;

/** The instance's user data. It holds no secret. */
export function cloudConfig(publicKey: string, idleMinutes: number): string {
  const config = {
    ssh_authorized_keys: [publicKey],
    ssh_pwauth: false,
    write_files: [
      { path: IDLE_SCRIPT_PATH, permissions: '0755', content: IDLE_SCRIPT },
      { path: '/etc/systemd/system/range-studio-idle.service', content: idleService(idleMinutes) },
      { path: '/etc/systemd/system/range-studio-idle.timer', content: IDLE_TIMER },
      // Without it, the connection of a laptop that has gone would keep the machine awake.
      { path: '/etc/ssh/sshd_config.d/range-studio.conf', content: 'ClientAliveInterval 30\n' },
    ],
    package_update: true,
    packages: ['docker.io'],
    runcmd: [
      ['systemctl', 'enable', '--now', 'range-studio-idle.timer'],
      ['usermod', '-aG', 'docker', DEVBOX_USER],
    ],
  };
  // cloud-init reads YAML 1.1, in which an unquoted 0755 is a number.
  return `#cloud-config\n${stringify(config, { lineWidth: 0, version: '1.1' })}`;
}

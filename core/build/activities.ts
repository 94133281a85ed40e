import { StudioError } from '../base/errors.ts';
import type { Channel } from '../runtime/channel/channel.ts';
import { exec, writeFile } from '../runtime/channel/operations.ts';
import type { Activity } from './inputs.ts';

type Declared = Pick<Activity, 'script' | 'schedule'>;

function unitName({ script }: Declared, index: number): string {
  return `activity-${index + 1}-${script
    .replace(/\.\w+$/, '')
    .replace(/[^\w-]+/g, '-')
    .slice(0, 60)}`;
}

/** The unit that must be enabled for an activity to run. */
export function enablingUnit(activity: Declared, index: number): string {
  return `${unitName(activity, index)}.${activity.schedule === '@boot' ? 'service' : 'timer'}`;
}

function unitFiles(activity: Activity, index: number): Record<string, string> {
  const name = unitName(activity, index);
  const script = `/usr/local/lib/activities/${name}`;
  const interval = activity.schedule?.replace('every ', '');
  // Not `oneshot`: an activity may run long, and the guest's readiness must not wait for it.
  const service = `[Service]\nType=exec\nUser=${activity.user ?? 'root'}\nExecStart=${script}\n`;
  const timer = `[Timer]\nOnActiveSec=${interval}\nOnUnitActiveSec=${interval}\nAccuracySec=100ms\n`;
  return {
    [script]: activity.text.startsWith('#!') ? activity.text : `#!/bin/sh\n${activity.text}`,
    ...(activity.schedule === '@boot'
      ? {
          [`/etc/systemd/system/${name}.service`]: `${service}[Install]\nWantedBy=multi-user.target\n`,
        }
      : {
          [`/etc/systemd/system/${name}.service`]: `[Unit]\nStartLimitIntervalSec=0\n${service}`,
          [`/etc/systemd/system/${name}.timer`]: `${timer}[Install]\nWantedBy=timers.target\n`,
        }),
  };
}

/** Installs and enables an activity. It first runs when the built range boots. */
export async function installActivity(
  channel: Channel,
  activity: Activity,
  index: number,
  signal: AbortSignal,
): Promise<void> {
  const refuse = (problem: string, hint: string): StudioError =>
    new StudioError(
      'activity-install-failed',
      `The activity ${activity.script} on "${channel.guest}" ${problem}.`,
      hint,
      {
        details: activity.where,
      },
    );
  const { user = 'root' } = activity;
  if (!/^[\w.-]+$/.test(user) || (await exec(channel, ['id', '--', user], { signal })).rc !== 0) {
    throw refuse(
      `runs as "${user}", who does not exist there`,
      'Create that account in one of its recipes.',
    );
  }
  for (const [path, text] of Object.entries(unitFiles(activity, index))) {
    await writeFile(channel, path, text, {
      mode: path.startsWith('/etc/') ? '644' : '755',
      signal,
    });
  }
  const enabled = await exec(channel, ['systemctl', 'enable', enablingUnit(activity, index)], {
    signal,
  });
  if (enabled.rc === 0) return;
  throw refuse(
    `could not be enabled: ${enabled.stderr.toString().trim()}`,
    'Use an image that boots systemd, such as debian.',
  );
}

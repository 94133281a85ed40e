import { messageOf } from '../../../base/errors.ts';
import { type Channel, SERVICE_FOLDER, SERVICE_USER } from '../../channel/channel.ts';
import { exec } from '../../channel/operations.ts';
import type { GuestContainer } from '../../guest-containers.ts';
import type { Reporter } from '../../run-context.ts';

/** Runs a guest's `after_start` commands in order. One that fails is a notice, as in containerlab. */
export async function runAfterStart(
  reporter: Reporter,
  channel: Channel,
  { settings, where }: GuestContainer,
  budgetMs: number,
): Promise<void> {
  const { signal } = reporter;
  for (const [index, step] of (settings.after_start ?? []).entries()) {
    const complaint = await exec(channel, step.command, {
      user: step.user ?? SERVICE_USER,
      cwd: step.working_dir ?? SERVICE_FOLDER,
      env: step.environment,
      keepsBackground: true,
      budgetMs,
      signal,
    }).then(
      ({ rc, stderr }) => rc !== 0 && `exit status ${rc}. ${stderr.toString().slice(-300)}`,
      messageOf,
    );
    signal.throwIfAborted();
    if (!complaint) continue;
    const { file, line } = where('after_start', index);
    const message = `${file}:${line}: On "${channel.guest}", this command failed: ${complaint.trim()}`;
    reporter.emit({ type: 'notice', code: 'after-start-failed', message });
  }
}

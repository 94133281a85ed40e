import type { ErrorCode } from '../../base/error-codes.ts';
import { StudioError } from '../../base/errors.ts';
import { destinationOf, type SshTarget } from './ssh-address.ts';

/** What a proxy of ours prints before it gives up, as every verb does. */
const PROXY_FAILURE = /^error \[([a-z-]+)\]: (.*)\r?\nhint: (.*)$/m;

/** Why ssh ended, from what it printed. Host keys are judged apart, since that takes another look. */
export function sshFailure(target: SshTarget, log: string): StudioError {
  const [, code, message, hint] = PROXY_FAILURE.exec(log) ?? [];
  if (code?.startsWith('devbox-') && message && hint)
    return new StudioError(code as ErrorCode, message, hint);
  const login = `ssh ${destinationOf(target).join(' ')}`;
  const lines = log.split(/\r?\n/).filter((line) => line.trim());
  if (/Permission denied \(|Too many authentication failures/.test(log)) {
    return new StudioError(
      'ssh-login-refused',
      `${target.host} accepted none of your SSH keys: ${lines.at(-1)}`,
      `Make \`${login}\` work with no prompt: \`ssh-copy-id\` installs a key, and \`ssh-add\` unlocks one.`,
    );
  }
  return new StudioError(
    'remote-unreachable',
    `${target.host} cannot be reached: ${lines.at(-1) ?? 'it did not answer in time.'}`,
    `Check that \`${login}\` works.`,
    lines.length > 1 ? { details: { log_tail: log } } : {},
  );
}

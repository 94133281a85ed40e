import { StudioError } from '../../base/errors.ts';

const USUAL_SOCKET = '/var/run/docker.sock';

export interface SshTarget {
  address: string;
  /** A name or address, or a `Host` of the user's SSH configuration. */
  host: string;
  user: string | undefined;
  port: string | undefined;
  /** The engine's socket on that machine. */
  socket: string;
}

// Each part becomes an argument of ssh or a word of a remote command, so none may look like an
// option or hold a character that a shell reads.
const SSH_ADDRESS =
  /^ssh:\/\/(?:(\w[\w.@-]{0,127})@)?(\w[\w.-]{0,252}|\[[\da-fA-F:.]{2,45}\])(?::(\d{1,5}))?(\/[\w./-]{0,100})?$/;

export function parseSshAddress(address: string): SshTarget {
  const [, user, host, port, path] = SSH_ADDRESS.exec(address) ?? [];
  if (!host || (port !== undefined && (Number(port) < 1 || Number(port) > 65_535))) {
    throw new StudioError(
      'engine-address-invalid',
      // Not echoed when it may hold a password.
      `${/\/\/[^/:]*:[^/]*@/.test(address) ? 'One with a password' : `"${address}"`} is not an SSH address.`,
      'Write ssh://[USER@]HOST[:PORT][/SOCKET]. HOST may be a name from your SSH configuration.',
    );
  }
  const socket = path && path !== '/' ? path : USUAL_SOCKET;
  return { address, host: host.replace(/^\[|\]$/g, ''), user, port, socket };
}

/** The arguments that name the machine to ssh. */
export function destinationOf({ host, user, port }: SshTarget): string[] {
  return [...(port ? ['-p', port] : []), ...(user ? ['-l', user] : []), host];
}

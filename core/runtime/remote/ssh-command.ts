import { type ChildProcessWithoutNullStreams, execFile, spawn } from 'node:child_process';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf, StudioError } from '../../base/errors.ts';
import { findProgram } from '../../base/processes.ts';
import { setting } from '../../base/settings.ts';
import { aptCommand } from '../../base/system-packages.ts';
import { destinationOf, type SshTarget } from './ssh-address.ts';

const CONNECT_SECONDS = 20;
/** Read by a proxy that could start the machine, and set when the caller only looks. */
export const LEAVE_STOPPED = 'RANGE_STUDIO_LEAVE_STOPPED';

/** Options on the command line win over the user's configuration, which decides the rest. */
const FIXED_OPTIONS = {
  BatchMode: 'yes',
  // A shared master would keep our forwarding after we end, and its host key was not checked by us.
  ControlPath: 'none',
  ForwardAgent: 'no',
  ForwardX11: 'no',
  PermitLocalCommand: 'no',
  RemoteCommand: 'none',
  RequestTTY: 'no',
  LogLevel: 'INFO',
};

/** What the user's configuration says of one machine. */
export interface SshSettings {
  /** The name under which its key is filed. */
  keyName: string;
  /** The first is the one that ssh writes to. */
  userKnownHosts: string[];
  globalKnownHosts: string[];
  connectSeconds: number;
}

export function sshConfigPath(): string {
  return setting('SSH_CONFIG') ?? join(homedir(), '.ssh', 'config');
}

export function requireSshProgram(name: 'ssh' | 'ssh-keygen'): string {
  if (process.platform === 'win32') {
    throw new StudioError(
      'engine-address-unsupported',
      'An ssh:// engine is reached through a Unix socket, which OpenSSH for Windows cannot offer.',
      'Use WSL, a tcp:// Docker context with TLS, or `range-studio serve` on the remote machine.',
    );
  }
  const program = findProgram(name);
  if (program) return program;
  throw new StudioError(
    'ssh-missing',
    `A remote machine is reached with ${name}, which is not installed.`,
    `Run \`${aptCommand(['openssh-client'])}\`.`,
  );
}

function configArguments(): string[] {
  return setting('SSH_CONFIG') ? ['-F', sshConfigPath()] : [];
}

export interface SshCall {
  options: Record<string, string | number>;
  flags?: string[];
  command: string;
  mayStart: boolean;
}

export function spawnSsh(target: SshTarget, call: SshCall): ChildProcessWithoutNullStreams {
  const options = Object.entries({ ...FIXED_OPTIONS, ...call.options }).flatMap(([name, value]) => [
    '-o',
    `${name}=${value}`,
  ]);
  const args = [...configArguments(), ...options, ...(call.flags ?? []), ...destinationOf(target)];
  // In a group of its own, or Ctrl-C would cut the connection that the teardown needs.
  return spawn(requireSshProgram('ssh'), [...args, call.command], {
    detached: true,
    env: { ...process.env, [LEAVE_STOPPED]: call.mayStart ? '' : '1' },
  });
}

function pathsIn(list = ''): string[] {
  return list
    .split(/\s+(?=[~/])/)
    .filter((path) => path && path !== 'none' && path !== '/dev/null')
    .map((path) => path.replace(/^~(?=\/)/, homedir()));
}

export async function sshSettings(target: SshTarget): Promise<SshSettings> {
  const args = [...configArguments(), '-G', ...destinationOf(target)];
  const { stdout } = await promisify(execFile)(requireSshProgram('ssh'), args).catch(
    (error: { stderr?: string }) => {
      throw new StudioError(
        'ssh-config-invalid',
        `ssh cannot read its configuration: ${error.stderr?.trim() || messageOf(error)}`,
        `Correct ${sshConfigPath()}.`,
      );
    },
  );
  const read = (name: string): string | undefined =>
    new RegExp(`^${name} (.*)$`, 'm').exec(stdout)?.[1];
  const [host = target.host, port] = [read('hostname'), read('port')];
  return {
    keyName: read('hostkeyalias') ?? (port === '22' ? host : `[${host}]:${port}`),
    userKnownHosts: pathsIn(read('userknownhostsfile')),
    globalKnownHosts: pathsIn(read('globalknownhostsfile')),
    connectSeconds: Number(read('connecttimeout')) || CONNECT_SECONDS,
  };
}

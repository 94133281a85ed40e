import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once, setMaxListeners } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { Agent } from 'node:http';
import { connect, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { DockerOptions } from 'dockerode';
import { StudioError } from '../../../base/errors.ts';
import { killGroup } from '../../../base/processes.ts';
import { makeOwnedFolder } from '../../../base/scratch.ts';
import { within } from '../../../base/waiting.ts';
import { hostKeyFailure } from '../../remote/host-keys.ts';
import type { SshTarget } from '../../remote/ssh-address.ts';
import { spawnSsh, sshSettings } from '../../remote/ssh-command.ts';
import { sshFailure } from '../../remote/ssh-failure.ts';
import { connectionLost, KEEPALIVE, type Link } from './link.ts';

/** The name of our process on the remote machine, by which a devbox tells it from a person's login. */
export const LINK_PROCESS = 'range-studio-link';
const GREETING = new RegExp(`${LINK_PROCESS}:(ready|missing|denied)`);
const HOST_KEY_REFUSED = /you have requested strict checking/;
const LAST_WORDS_MS = 200;

// It reads until our end closes, so ssh ends with this process however that dies.
function remoteCommand({ socket }: SshTarget): string {
  const check = `s=missing; test -S $1 && s=denied; test -S $1 -a -w $1 && s=ready`;
  return `exec sh -c '${check}; echo $0:$s; read line' ${LINK_PROCESS} ${socket}`;
}

function socketFailure({ host, socket }: SshTarget, state: string): StudioError {
  return state === 'denied'
    ? new StudioError(
        'engine-permission-denied',
        `Your user on ${host} may not use the Docker engine at ${socket}.`,
        'Run `sudo usermod -aG docker $USER` there.',
      )
    : new StudioError(
        'engine-unavailable',
        `${host} has no Docker engine at ${socket}.`,
        "Install or start Docker there, or end the address with its socket's path.",
      );
}

function letProcessExit(ssh: ChildProcessWithoutNullStreams): void {
  ssh.unref();
  for (const pipe of [ssh.stdin, ssh.stdout, ssh.stderr]) (pipe as unknown as Socket).unref();
}

/** Requests fail with the loss of the connection, and not with the name of a temporary socket. */
function agentFor(socketPath: string, lost: AbortSignal): Agent {
  const agent = new Agent({ keepAlive: true });
  agent.createConnection = (_, done) => {
    const socket = connect(socketPath);
    once(socket, 'connect').then(
      () => done?.(null, socket),
      async (error) => {
        // The socket goes a moment before ssh is seen to have ended.
        if (!lost.aborted) await within(LAST_WORDS_MS * 5, once(lost, 'abort'));
        done?.(lost.reason ?? error, socket);
      },
    );
    return undefined;
  };
  return agent;
}

/**
 * Forwards a private local socket to the engine's, over one SSH connection. Forwarded channels are
 * not sessions, of which sshd allows ten: fewer than the streams of one range.
 */
export async function openSshLink(target: SshTarget, mayStart: boolean): Promise<Link> {
  const { connectSeconds } = await sshSettings(target);
  // A socket's path may not pass 104 bytes, and ssh splits the argument at a colon.
  const parent = /^[^:]{1,50}$/.test(tmpdir()) ? tmpdir() : '/tmp';
  const folder = makeOwnedFolder(parent, 'range-studio-ssh-');
  const socketPath = join(folder, 'docker.sock');
  const ssh = spawnSsh(target, {
    options: {
      StrictHostKeyChecking: 'yes',
      NoHostAuthenticationForLocalhost: 'no',
      ClearAllForwardings: 'no',
      ServerAliveInterval: KEEPALIVE.seconds,
      ServerAliveCountMax: KEEPALIVE.misses - 1,
    },
    flags: ['-L', `${socketPath}:${target.socket}`],
    command: remoteCommand(target),
    mayStart,
  });
  const close = (): void => {
    process.off('exit', close);
    if (ssh.pid) killGroup(ssh.pid);
    rmSync(folder, { recursive: true, force: true });
  };
  process.on('exit', close);

  const greeted = Promise.withResolvers<string>();
  const silent = Promise.withResolvers<void>();
  const lost = new AbortController();
  setMaxListeners(0, lost.signal);
  let [output, log] = ['', ''];
  ssh.stdin.on('error', () => {});
  ssh.stdout.on('data', (bytes: Buffer) => {
    output = (output + bytes.toString()).slice(-2000);
    const state = GREETING.exec(output)?.[1];
    if (state) greeted.resolve(state);
  });
  ssh.stderr.once('close', silent.resolve).on('data', (bytes: Buffer) => {
    log = (log + bytes.toString()).slice(-2000);
  });
  const ended = async (): Promise<void> => {
    // A proxy may outlive ssh and hold its stderr open.
    await within(LAST_WORDS_MS, silent.promise);
    const why = log.trim().split(/\r?\n/).at(-1) || 'ssh ended.';
    const silence = /not responding/.test(log) ? KEEPALIVE.seconds * KEEPALIVE.misses : 0;
    close();
    greeted.resolve('ended');
    lost.abort(connectionLost(target.address, why, silence));
  };
  ssh.once('exit', ended).once('error', ended);

  const state = await within(connectSeconds * 1000, greeted.promise);
  if (state === 'ready' && existsSync(socketPath)) {
    letProcessExit(ssh);
    const options = { socketPath, agent: agentFor(socketPath, lost.signal) };
    return { options: options as DockerOptions, lost: lost.signal };
  }
  close();
  if (state === 'missing' || state === 'denied') throw socketFailure(target, state);
  const keyFailure = HOST_KEY_REFUSED.test(log) ? await hostKeyFailure(target) : undefined;
  throw keyFailure ?? sshFailure(target, log);
}

import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { findProgram, isRoot } from '../../../base/processes.ts';
import { LOOPBACK, startRelay, startServer } from './loopback.ts';

export const hasSshd = process.platform === 'linux' && ['sshd', 'ssh'].every(findProgram);

// Root's sshd needs /run/sshd, so it gets a /run of its own, with the engine at its usual path and its own.
const IN_OWN_RUN = `set -e
engine=$1 held=$2; shift 2
touch "$held"; mount --bind "$engine" "$held"
mount -t tmpfs -o mode=755 tmpfs /run; mkdir /run/sshd
touch /run/docker.sock; mount --bind "$held" /run/docker.sock
[ -S "$engine" ] || { mkdir -p "\${engine%/*}"; touch "$engine"; mount --bind "$held" "$engine"; }
exec "$@"`;

/** Makes a key pair, and gives its fingerprint. */
export function makeKey(path: string, type = 'ed25519'): string {
  execFileSync('ssh-keygen', ['-q', '-t', type, '-N', '', '-f', path]);
  return execFileSync('ssh-keygen', ['-lf', path], { encoding: 'utf8' }).split(' ')[1] as string;
}

/**
 * An sshd on loopback, known as `lab`, behind a relay. Its keys, and the client's configuration and
 * known hosts, are in a temporary folder: `env` points Range Studio at them.
 */
export async function startSshd(engineSocket: string) {
  const folder = mkdtempSync(join(tmpdir(), 'sshd-'));
  const path = (name: string) => join(folder, name);
  const fingerprint = makeKey(path('host'));
  makeKey(path('user'));
  const server = await startServer((port) => {
    const settings = {
      ListenAddress: `${LOOPBACK}:${port}`,
      HostKey: path('host'),
      AuthorizedKeysFile: `${path('user.pub')} ${path('more_keys')}`,
      PidFile: 'none',
      StrictModes: 'no',
      UsePAM: 'no',
      PermitUserRC: 'no',
      PasswordAuthentication: 'no',
      KbdInteractiveAuthentication: 'no',
      SetEnv: `HOME=${folder}`,
    };
    writeFileSync(
      path('sshd_config'),
      Object.entries(settings)
        .map((pair) => `${pair.join(' ')}\n`)
        .join(''),
    );
    const sshd = [findProgram('sshd') as string, '-D', '-e', '-f', path('sshd_config')];
    const ownRun = [
      'unshare',
      '--mount',
      'sh',
      '-c',
      IN_OWN_RUN,
      'sh',
      engineSocket,
      path('engine'),
    ];
    return isRoot() ? [...ownRun, ...sshd] : sshd;
  });
  const relay = await startRelay(server.port);
  const config = `Host lab
  HostName ${LOOPBACK}
  Port ${relay.port}
  IdentityFile ${path('user')}
  UserKnownHostsFile ${path('known_hosts')}
Host *
  User ${userInfo().username}
  IdentitiesOnly yes
  IdentityAgent none
  GlobalKnownHostsFile /dev/null
`;
  writeFileSync(path('config'), config);
  return {
    path,
    fingerprint,
    relay,
    config,
    address: `ssh://lab${engineSocket}`,
    /** For root, whose engine may be elsewhere, this names the socket as only sshd knows it. */
    shortAddress: `ssh://lab${isRoot() ? '' : engineSocket}`,
    env: { RANGE_STUDIO_SSH_CONFIG: path('config'), DOCKER_HOST: '', DOCKER_CONTEXT: '' },
    logins: () => server.log().match(/Accepted publickey/g)?.length ?? 0,
    async stop() {
      relay.stop();
      await server.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

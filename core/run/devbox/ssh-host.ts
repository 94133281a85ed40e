import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { chmod, mkdir, readFile, realpath, rm, stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { promisify } from 'node:util';
import { replaceFile, unlessMissing } from '../../base/files.ts';
import { quote } from '../../base/shell-text.ts';
import { devboxPath } from '../../base/state-paths.ts';
import { requireSshProgram, sshConfigPath } from '../../runtime/remote/ssh-command.ts';
import { DEVBOX_USER } from './cloud-config.ts';
import { hostOf } from './devbox-store.ts';

/** Long enough for the proxy to start a stopped instance. */
const CONNECT_SECONDS = 300;

/** Gives the public half of the devbox's own key, which is made on first use. */
export async function ensureKey(name: string): Promise<string> {
  const key = devboxPath(name, 'id_ed25519');
  const keygen = (...args: string[]) => promisify(execFile)(requireSshProgram('ssh-keygen'), args);
  await chmod(devboxPath(name), 0o700);
  if (!existsSync(key))
    await keygen('-q', '-t', 'ed25519', '-N', '', '-C', hostOf(name), '-f', key);
  return (await keygen('-y', '-f', key)).stdout.trim();
}

/** A new instance has a new host key. */
export function forgetHostKey(name: string): Promise<void> {
  return rm(devboxPath(name, 'known_hosts'), { force: true });
}

function hostBlock(name: string, commandLine: string[]): string {
  const { RANGE_STUDIO_HOME: home } = process.env;
  const setHome = home ? ['env', `RANGE_STUDIO_HOME=${resolve(home)}`] : [];
  const proxy = [...setHome, ...commandLine, 'devbox', 'proxy', '--name', name];
  const lines = [
    `User ${DEVBOX_USER}`,
    `IdentityFile "${devboxPath(name, 'id_ed25519')}"`,
    'IdentitiesOnly yes',
    `UserKnownHostsFile "${devboxPath(name, 'known_hosts')}"`,
    'StrictHostKeyChecking yes',
    `ConnectTimeout ${CONNECT_SECONDS}`,
    'ServerAliveInterval 30',
    `ProxyCommand ${proxy.map(quote).join(' ')}`,
  ];
  // ssh expands % in these values.
  return `Host ${hostOf(name)}\n${lines.map((line) => `  ${line.replaceAll('%', '%%')}\n`).join('')}`;
}

/** Edits the user's SSH configuration, keeping its bytes, its mode and any link to it. */
async function editConfig(edit: (text: string) => string): Promise<void> {
  const path = (await unlessMissing(realpath(sshConfigPath()))) ?? sshConfigPath();
  const before = (await unlessMissing(readFile(path, 'latin1'))) ?? '';
  const after = edit(before);
  if (after === before) return;
  const mode = (await unlessMissing(stat(path)))?.mode ?? 0o600;
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await replaceFile(path, Buffer.from(after, 'latin1'), mode & 0o777);
}

function includeLine(name: string): string {
  return Buffer.from(`Include "${devboxPath(name, 'ssh_config')}"\n`).toString('latin1');
}

/** Makes `ssh HOST` reach the devbox. `commandLine` is what runs Range Studio's verbs. */
export async function addSshHost(name: string, commandLine: string[]): Promise<void> {
  await replaceFile(devboxPath(name, 'ssh_config'), hostBlock(name, commandLine), 0o600);
  const line = includeLine(name);
  // First, since below a Host line it would apply to that host alone.
  await editConfig((text) => (text.includes(line) ? text : `${line}${text}`));
}

export function removeSshHost(name: string): Promise<void> {
  return editConfig((text) => text.replace(includeLine(name), ''));
}

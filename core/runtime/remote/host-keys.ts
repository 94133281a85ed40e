import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { appendFile, mkdir, mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { StudioError } from '../../base/errors.ts';
import { unlessMissing } from '../../base/files.ts';
import { killGroup } from '../../base/processes.ts';
import { within } from '../../base/waiting.ts';
import { parseSshAddress, type SshTarget } from './ssh-address.ts';
import { requireSshProgram, type SshSettings, spawnSsh, sshSettings } from './ssh-command.ts';
import { sshFailure } from './ssh-failure.ts';

export interface HostKey {
  type: string;
  /** As `ssh-keygen -l` prints it. */
  fingerprint: string;
  /** Its line for a known_hosts file. */
  line: string;
}

/** The key that the machine presents. ssh fetches it, so that proxies apply, and logs in as nobody. */
export async function presentedKey(target: SshTarget, mayStart = false): Promise<HostKey> {
  const { connectSeconds } = await sshSettings(target);
  const folder = await mkdtemp(join(tmpdir(), 'range-studio-key-'));
  try {
    const file = join(folder, 'known_hosts');
    const options = {
      UserKnownHostsFile: `"${file}"`,
      GlobalKnownHostsFile: '/dev/null',
      StrictHostKeyChecking: 'accept-new',
      CheckHostIP: 'no',
      PreferredAuthentications: 'none',
      ClearAllForwardings: 'yes',
    };
    const ssh = spawnSsh(target, { options, command: 'true', mayStart });
    let log = '';
    ssh.stderr.on('data', (bytes: Buffer) => {
      log = (log + bytes.toString()).slice(-2000);
    });
    ssh.stdout.resume();
    ssh.stdin.on('error', () => {}).end();
    const ended = await within(connectSeconds * 1000, once(ssh, 'close'));
    if (!ended && ssh.pid) killGroup(ssh.pid);
    const [line = ''] = ((await unlessMissing(readFile(file, 'utf8'))) ?? '').split('\n');
    const [, type, key] = line.split(' ');
    if (!type || !key) throw sshFailure(target, log);
    const digest = createHash('sha256').update(key, 'base64').digest('base64');
    return { type, fingerprint: `SHA256:${digest.replace(/=+$/, '')}`, line };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** How a key stands with the known hosts. `file` holds one for this machine, of whatever type. */
async function lookUp(
  settings: SshSettings,
  key: HostKey,
): Promise<{ isKnown: boolean; file?: string }> {
  let holder: string | undefined;
  for (const file of [...settings.userKnownHosts, ...settings.globalKnownHosts]) {
    const args = ['-F', settings.keyName, '-f', file];
    const found = await promisify(execFile)(requireSshProgram('ssh-keygen'), args).catch(
      () => undefined,
    );
    const lines = found?.stdout.split('\n').filter((line) => /^[^#]/.test(line)) ?? [];
    const text = key.line.slice(key.line.indexOf(' '));
    if (lines.some((line) => !line.startsWith('@') && line.includes(text)))
      return { isKnown: true };
    if (lines.length > 0) holder ??= file;
  }
  return { isKnown: false, file: holder };
}

function changedKey(target: SshTarget, name: string, file: string, key: HostKey): StudioError {
  return new StudioError(
    'host-key-changed',
    `${target.host} presents the key ${key.fingerprint}, which is not the one in ${file}. Someone may be in between.`,
    `If the machine was reinstalled, run \`ssh-keygen -R '${name}' -f '${file}'\` and connect again.`,
    { details: { fingerprint: key.fingerprint } },
  );
}

/** Why the machine's key is not accepted. Undefined when it is. */
export async function hostKeyFailure(target: SshTarget): Promise<StudioError | undefined> {
  const settings = await sshSettings(target);
  const key = await presentedKey(target);
  const { isKnown, file } = await lookUp(settings, key);
  if (isKnown) return undefined;
  if (file) return changedKey(target, settings.keyName, file, key);
  const { address, host } = target;
  return new StudioError(
    'host-key-unknown',
    `${host} is not a known host. Its ${key.type} key has the fingerprint ${key.fingerprint}.`,
    `Compare it with \`ssh-keygen -lf\` of that machine's key, then run \`range-studio remote trust ${address} --fingerprint ${key.fingerprint}\`.`,
    { details: { address, fingerprint: key.fingerprint, key_type: key.type } },
  );
}

/** Files a machine's key with the user's known hosts, if it is the one they agreed to. It replaces none. */
export async function trustHostKey(address: string, fingerprint: string): Promise<void> {
  const target = parseSshAddress(address);
  const settings = await sshSettings(target);
  const key = await presentedKey(target);
  if (key.fingerprint !== fingerprint) {
    throw new StudioError(
      'host-key-mismatch',
      `${target.host} presents the key ${key.fingerprint}, and not ${fingerprint}.`,
      "Check the address, and the fingerprint of the machine's key of that type.",
    );
  }
  const standing = await lookUp(settings, key);
  if (standing.isKnown) return;
  if (standing.file) throw changedKey(target, settings.keyName, standing.file, key);
  const [file] = settings.userKnownHosts;
  if (!file) {
    throw new StudioError(
      'ssh-config-invalid',
      `Your SSH configuration keeps no known hosts for ${target.host}, so its key cannot be checked.`,
      'Give it a UserKnownHostsFile other than /dev/null.',
    );
  }
  const text = (await unlessMissing(readFile(file, 'utf8'))) ?? '';
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await appendFile(file, `${/[^\n]$/.test(text) ? '\n' : ''}${key.line}\n`, { mode: 0o600 });
}

import { existsSync } from 'node:fs';
import { isRoot } from './processes.ts';

function hasApt(): boolean {
  return existsSync('/etc/debian_version');
}

/** The command that installs Debian packages for this user. */
export function aptCommand(packages: string[]): string {
  const sudo = isRoot() ? '' : 'sudo ';
  return `${sudo}apt-get update && ${sudo}apt-get install -y ${packages.join(' ')}`;
}

/** The command that installs a Docker engine on this system. */
export function installDockerCommand(): string {
  if (process.platform === 'darwin') return 'brew install --cask docker && open -a Docker';
  if (process.platform === 'win32') return 'winget install Docker.DockerDesktop';
  if (hasApt()) return aptCommand(['docker.io']);
  const install = existsSync('/etc/arch-release') ? 'pacman -S docker' : 'dnf install moby-engine';
  return `sudo ${install} && sudo systemctl enable --now docker`;
}

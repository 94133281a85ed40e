import type Docker from 'dockerode';
import { quote } from '../../../base/shell-text.ts';
import type { RunEngine } from '../engine/labels.ts';
import { createHelper, type HelperSpec } from './helper-container.ts';
import { type HelperShell, openShell } from './helper-shell.ts';

/** A running container, as the wiring helper finds it. */
export interface Target {
  id: string;
  pid: number;
}

/** Its `pid` is 0 once it has stopped. */
export async function targetOf(container: Docker.Container): Promise<Target> {
  return { id: container.id, pid: (await container.inspect()).State.Pid };
}

/** Fails unless the process id is still that container's: a reused id would name the host's network. */
export function requireRunning({ id, pid }: Target): string {
  // The shell's own commands only: this runs several times for each guest.
  const find = `while read -r line; do case $line in *${id}*) break ;; esac; done 2>/dev/null </proc/${pid}/cgroup`;
  return `line=; ${find} || true; [ -n "$line" ] || { echo "container ${id.slice(0, 12)} has stopped"; exit 1; }`;
}

/** Shell text that runs a script with the helper's own programs in a container's network. */
export function inNetworkOf(target: Target, script: string[]): string {
  return `${requireRunning(target)}\nnsenter -t ${target.pid} -n sh -ec ${quote(script.join('\n'))}`;
}

export const WIRING_CAPABILITIES = [
  'DAC_READ_SEARCH',
  'SYS_ADMIN',
  'SYS_CHROOT',
  'SYS_PTRACE',
  'NET_ADMIN',
  'NET_RAW',
  'NET_BIND_SERVICE',
];

export function createWiringHelper(
  engine: RunEngine,
  toolsImage: string,
  { role = 'wiring', capabilities = [], host }: Partial<HelperSpec> = {},
): Promise<Docker.Container> {
  return createHelper(engine, {
    role,
    image: toolsImage,
    argv: ['/bin/sh'],
    capabilities: [...WIRING_CAPABILITIES, ...capabilities],
    host: { PidMode: 'host', SecurityOpt: ['apparmor=unconfined', 'label=disable'], ...host },
  });
}

export async function openWiringShell(
  container: Docker.Container,
  opening?: string,
): Promise<HelperShell> {
  const shell = await openShell(container, opening);
  await shell.run('mount -o remount,bind,rw /proc/sys');
  return shell;
}

/** It can enter any of the engine host's processes, so it lives only while it is needed. */
export async function withWiringHelper<T>(
  engine: RunEngine,
  toolsImage: string,
  work: (shell: HelperShell) => Promise<T>,
): Promise<T> {
  const container = await createWiringHelper(engine, toolsImage);
  try {
    return await work(await openWiringShell(container));
  } finally {
    // Teardown removes it by label if this fails.
    await container.remove({ force: true }).catch(() => {});
  }
}

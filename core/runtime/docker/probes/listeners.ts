import { BUSYBOX, GATE_FOLDER } from '../../channel/gate-tools.ts';
import { exec } from '../../channel/operations.ts';
import type { Listeners } from '../../probes.ts';
import type { DockerGuest } from '../docker-guest.ts';
import type { HelperShell } from '../helpers/helper-shell.ts';
import { inNetworkOf, type Target } from '../helpers/wiring-helper.ts';

/** Runs scripts where `ss` sees a guest's sockets. `id` and `pid` tell its processes from others. */
export interface SocketShell extends Target {
  run(script: string): Promise<string>;
}

const MAX_HOLDERS = 64;

const LIST_LISTENERS = `ss -Hlntup | while read -r _ _ _ _ address _ holders; do
  echo "port \${address##*:}"
  for pid in $(echo "$holders" | grep -o 'pid=[0-9]*' | cut -c5-); do
    printf 'program %s\\n' "$(readlink /proc/$pid/exe | head -n 1)"
  done
done`;

export async function findListeners({ run }: SocketShell): Promise<Listeners> {
  const output = await run(LIST_LISTENERS);
  const listeners: Listeners = new Map();
  let programs: string[] = [];
  for (const line of output.split('\n')) {
    const [, port, program] = /^(?:port (\d+)|program (\/.*?)(?: \(deleted\))?)$/.exec(line) ?? [];
    if (port) {
      programs = listeners.get(Number(port)) ?? [];
      listeners.set(Number(port), programs);
    }
    if (program && programs.length < MAX_HOLDERS && !programs.includes(program))
      programs.push(program);
  }
  return listeners;
}

export async function listenerUnits(
  { id, pid, run }: SocketShell,
  port: number,
): Promise<string[]> {
  const script = `for pid in $(ss -Hlntup 'sport = :${port}' | grep -o 'pid=[0-9]*' | cut -c5-); do
    if [ $pid = ${pid} ]; then echo unit init; continue; fi
    echo "unit $(sed -n 's|.*${id}.*/\\([^/]*\\.service\\).*|\\1|p' /proc/$pid/cgroup | head -n 1)"
  done`;
  const units = [...(await run(script)).matchAll(/^unit (.*)$/gm)];
  return [...new Set(units.map(([, unit = '']) => unit))];
}

const VM_BUDGET_MS = 60_000;
const KIT_SS = `ss() { ${BUSYBOX} sh ${GATE_FOLDER}/boot/in-kit.sh /usr/bin/ss "$@"; }`;

/**
 * Only a VM's own kernel knows what listens in it. A container is asked from outside, because its
 * root may not inspect its other users' processes.
 */
export async function socketShell(guest: DockerGuest, helper: HelperShell): Promise<SocketShell> {
  const { plan, channel } = guest;
  if (plan.kind !== 'vm') {
    const target = await guest.target();
    return { ...target, run: (script) => helper.run(inNetworkOf(target, [script])) };
  }
  const run = async (script: string): Promise<string> => {
    const argv = channel.script(`${KIT_SS}\n${script}`);
    return (await exec(channel, argv, { budgetMs: VM_BUDGET_MS })).stdout.toString();
  };
  return { id: '', pid: 1, run };
}

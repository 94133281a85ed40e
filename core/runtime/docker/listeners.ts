import type { Listeners } from '../probes.ts';
import type { HelperShell } from './helpers/helper-shell.ts';
import { inNetworkOf, type Target } from './helpers/wiring-helper.ts';

const MAX_HOLDERS = 64;

export const LIST_LISTENERS = `ss -Hlntup | while read -r _ _ _ _ address _ holders; do
  echo "port \${address##*:}"
  for pid in $(echo "$holders" | grep -o 'pid=[0-9]*' | cut -c5-); do
    printf 'program %s\\n' "$(readlink /proc/$pid/exe | head -n 1)"
  done
done`;

/** Asked from outside, because a container's root may not inspect its other users' processes. */
export async function findListeners(shell: HelperShell, target: Target): Promise<Listeners> {
  return parseListeners(await shell.run(inNetworkOf(target, [LIST_LISTENERS])));
}

export function parseListeners(output: string): Listeners {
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

/** The systemd services that hold a port: an empty name for a holder in none, `init` for systemd. */
export async function listenerUnits(
  shell: HelperShell,
  target: Target,
  port: number,
): Promise<string[]> {
  const script = `for pid in $(ss -Hlntup 'sport = :${port}' | grep -o 'pid=[0-9]*' | cut -c5-); do
    if [ $pid = ${target.pid} ]; then echo unit init; continue; fi
    echo "unit $(sed -n 's|.*${target.id}.*/\\([^/]*\\.service\\).*|\\1|p' /proc/$pid/cgroup | head -n 1)"
  done`;
  return parseUnits(await shell.run(inNetworkOf(target, [script])));
}

export function parseUnits(output: string): string[] {
  return [...new Set([...output.matchAll(/^unit (.*)$/gm)].map(([, unit = '']) => unit))];
}

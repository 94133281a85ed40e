/** Only a VM's own kernel knows what listens in it, so it is asked, with the kit's `ss`. */
import type { Channel } from '../../channel/channel.ts';
import { BUSYBOX, GATE_FOLDER } from '../../channel/gate-tools.ts';
import { exec } from '../../channel/operations.ts';
import type { Listeners } from '../../probes.ts';
import { LIST_LISTENERS, parseListeners, parseUnits } from '../listeners.ts';

const BUDGET_MS = 60_000;
const KIT_SS = `ss() { ${BUSYBOX} sh ${GATE_FOLDER}/boot/in-kit.sh /usr/bin/ss "$@"; }`;

async function ask(channel: Channel, script: string): Promise<string> {
  const argv = channel.script(`${KIT_SS}\n${script}`);
  return (await exec(channel, argv, { budgetMs: BUDGET_MS })).stdout.toString();
}

export async function vmListeners(channel: Channel): Promise<Listeners> {
  return parseListeners(await ask(channel, LIST_LISTENERS));
}

export async function vmListenerUnits(channel: Channel, port: number): Promise<string[]> {
  const script = `for pid in $(ss -Hlntup 'sport = :${port}' | grep -o 'pid=[0-9]*' | cut -c5-); do
    if [ $pid = 1 ]; then echo unit init; continue; fi
    echo "unit $(sed -n 's|.*/\\([^/]*\\.service\\).*|\\1|p' /proc/$pid/cgroup | head -n 1)"
  done`;
  return parseUnits(await ask(channel, script));
}

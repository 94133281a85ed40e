/** Faults in a run's own helpers, for showing that its record admits to them. */
import type { LiveRange } from '../../live-range.ts';
import type { DockerRange } from '../docker-range.ts';
import { connectEngine } from '../engine/connect.ts';
import { LABEL } from '../engine/labels.ts';
import { HelperPrograms } from '../helpers/helper-programs.ts';
import { inNetworkOf } from '../helpers/wiring-helper.ts';

/** Changes the first segment's tcpdump command, in every range that this process boots. */
export function changeCapture(change: (argv: string[]) => string[]): void {
  const { start } = HelperPrograms.prototype;
  HelperPrograms.prototype.start = function (argv, onOutput) {
    const isIt = argv[0] === 'tcpdump' && argv.includes('s0');
    return start.call(this, isIt ? change(argv) : argv, onOutput);
  };
}

export async function signalWitness(runId: string, signal: string): Promise<void> {
  const { docker } = await connectEngine();
  const label = [`${LABEL.run}=${runId}`, `${LABEL.role}=witness`];
  const [witness] = await docker.listContainers({ filters: { label } });
  await docker.getContainer(witness?.Id ?? '').kill({ signal });
}

/** Signals the first segment's tcpdump, and gives its process id. Empty when there is none. */
export async function signalCapture(range: LiveRange, signal: string): Promise<string> {
  const script = `for at in /proc/[0-9]*; do
  case $(tr '\\0' ' ' 2>/dev/null <$at/cmdline) in 'tcpdump -i s0 '*) kill -${signal} \${at#/proc/}; echo \${at#/proc/} ;; esac
done`;
  return (await (range as DockerRange).fabric.shell.run(script)).trim();
}

/** Runs shell lines in the network namespace that holds a range's bridges. */
export function inFabric(range: LiveRange, script: string[]): Promise<string> {
  const { fabric } = range as DockerRange;
  return (range as DockerRange).withWiringHelper((shell) =>
    shell.run(inNetworkOf(fabric.target, script)),
  );
}

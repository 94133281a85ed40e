/** Faults in a run's own helpers, for showing that its record admits to them. */
import Docker from 'dockerode';
import type { LiveRange } from '../../live-range.ts';
import type { DockerRange } from '../docker-range.ts';
import { connectEngine } from '../engine/connect.ts';
import { LABEL } from '../engine/labels.ts';
import { inNetworkOf } from '../helpers/wiring-helper.ts';

/** Changes the first segment's tcpdump command, in every range that this process boots. */
export function changeCapture(change: (argv: string[]) => string[]): void {
  const { createContainer } = Docker.prototype;
  Docker.prototype.createContainer = function (
    this: Docker,
    options: Docker.ContainerCreateOptions,
  ) {
    const argv = [options.Entrypoint ?? []].flat();
    const isFirst = argv[0] === 'tcpdump' && argv.includes('s0');
    return Reflect.apply(createContainer, this, [
      { ...options, Entrypoint: isFirst ? change(argv) : argv },
    ]);
  };
}

/** Of two captures, the first segment's gets it. */
export async function signalHelper(runId: string, role: string, signal: string): Promise<void> {
  const { docker } = await connectEngine();
  const label = [`${LABEL.run}=${runId}`, `${LABEL.role}=${role}`];
  const found = await docker.listContainers({ filters: { label } });
  const helper = found.find(({ Command }) => !Command.includes('-i s1'));
  await docker.getContainer(helper?.Id ?? '').kill({ signal });
}

/** Runs shell lines in the network namespace that holds a range's bridges. */
export function inFabric(range: LiveRange, script: string[]): Promise<string> {
  const { fabric } = range as DockerRange;
  return (range as DockerRange).withWiringHelper((shell) =>
    shell.run(inNetworkOf(fabric.target, script)),
  );
}

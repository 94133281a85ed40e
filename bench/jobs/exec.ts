import { execFileSync } from 'node:child_process';
import { rangeOracle } from '../../app/runs/oracle.ts';
import { connectEngine } from '../../core/runtime/docker/engine/connect.ts';
import { LABEL } from '../../core/runtime/docker/engine/labels.ts';
import {
  type Comparison,
  type Cost,
  inTurns,
  residentBytes,
  type Scale,
  secondsSince,
} from '../measure.ts';
import { smallRange, whileUp } from '../small-range.ts';

async function timeEcho(echo: () => Buffer | Promise<Buffer>): Promise<Cost> {
  const started = performance.now();
  const said = await echo();
  if (said.toString() !== 'hello\n') throw new Error(`The guest said "${said}".`);
  return { seconds: secondsSince(started) };
}

export async function exec(scale: Scale): Promise<Comparison> {
  const calls = 50 * scale;
  const engine = await connectEngine();
  const env = { ...process.env, DOCKER_HOST: engine.address };
  const argv = ['echo', 'hello'];
  const { result } = await whileUp(smallRange(2, 1), async ({ project, owner_pid }) => {
    const label = [`${LABEL.project}=${project}`, `${LABEL.guest}=guest-1`];
    const [container] = await engine.docker.listContainers({ filters: { label } });
    const oracle = await rangeOracle(project);
    const { ours, peer } = await inTurns(
      calls,
      () => timeEcho(async () => (await oracle.exec('guest-1', argv)).stdout),
      () =>
        timeEcho(() => execFileSync('docker', ['exec', String(container?.Id), ...argv], { env })),
    );
    return { ours: { ...ours, peakBytes: residentBytes(owner_pid, 'VmHWM') }, peer };
  });
  return { size: `${calls} calls`, ...result };
}

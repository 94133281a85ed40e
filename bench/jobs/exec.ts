import { execFileSync } from 'node:child_process';
import { rangeOracle } from '../../app/runs/oracle.ts';
import { connectRuntime } from '../../core/runtime/connect-runtime.ts';
import { LABEL } from '../../core/runtime/docker/engine/labels.ts';
import { dockerCommand } from '../docker-command.ts';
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
  const { address } = await connectRuntime();
  const env = { ...process.env, DOCKER_HOST: address };
  const argv = ['echo', 'hello'];
  const { result } = await whileUp(smallRange(2, 1), async ({ project, owner_pid }) => {
    const filters = [
      `--filter=label=${LABEL.project}=${project}`,
      `--filter=label=${LABEL.guest}=guest-1`,
    ];
    const [container = ''] = dockerCommand(address, 'ps', '--quiet', ...filters);
    const oracle = await rangeOracle(project);
    const { ours, peer } = await inTurns(
      calls,
      () => timeEcho(async () => (await oracle.exec('guest-1', argv)).stdout),
      () => timeEcho(() => execFileSync('docker', ['exec', container, ...argv], { env })),
    );
    return { ours: { ...ours, peakBytes: residentBytes(owner_pid, 'VmHWM') }, peer };
  });
  return { size: `${calls} calls`, ...result };
}

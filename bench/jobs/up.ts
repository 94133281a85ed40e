import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectRuntime } from '../../core/runtime/connect-runtime.ts';
import { dockerCommand } from '../docker-command.ts';
import {
  type Comparison,
  type Cost,
  inTurns,
  measure,
  median,
  residentBytes,
  type Scale,
} from '../measure.ts';
import { compose } from '../peers.ts';
import { type SmallRange, smallRange, whileUp } from '../small-range.ts';

const PROJECT = `range-studio-bench-${process.pid}`;

/** The same guests and addresses. The host gets no address on the networks, and they lead nowhere. */
function composeFile({ folder, networks, guests }: SmallRange, image: string): string {
  const service = ({ network, ip }: SmallRange['guests'][number]): object => ({
    image,
    pull_policy: 'never',
    command: ['sleep', 'infinity'],
    mem_limit: '64m',
    networks: { [network]: { ipv4_address: ip } },
  });
  const network = (subnet: string): object => ({
    internal: true,
    driver_opts: { 'com.docker.network.bridge.inhibit_ipv4': 'true' },
    ipam: { config: [{ subnet }] },
  });
  const path = join(folder, 'compose.json');
  const project = {
    name: PROJECT,
    services: Object.fromEntries(guests.map((guest) => [guest.name, service(guest)])),
    networks: Object.fromEntries(networks.map(({ name, cidr }) => [name, network(cidr)])),
  };
  writeFileSync(path, JSON.stringify(project));
  return path;
}

/** One at a time: under Compose's own `down`, Docker 20.10 can miscount a network's endpoints. */
function removeProject(address: string): void {
  const ours = ['--quiet', `--filter=label=com.docker.compose.project=${PROJECT}`];
  for (const id of dockerCommand(address, 'ps', '--all', ...ours))
    dockerCommand(address, 'rm', '--force', '--volumes', id);
  for (const id of dockerCommand(address, 'network', 'ls', ...ours)) {
    try {
      dockerCommand(address, 'network', 'rm', id);
    } catch {
      console.error(`Restart the engine, then remove its network ${id}.`);
    }
  }
}

export async function up(scale: Scale): Promise<Comparison> {
  const range = smallRange(12 * scale, 3);
  const { address, imageStore } = await connectRuntime();
  const file = composeFile(range, String((await imageStore.find('tools'))?.id));
  const [version] = dockerCommand(address, 'version', '--format={{.Server.APIVersion}}');
  const env = { ...process.env, DOCKER_HOST: address, DOCKER_API_VERSION: version };
  const program = compose();
  const downs: number[] = [];
  const verdicts = new Set<string>();

  const ours = async (): Promise<Cost> => {
    const { result, down, badges } = await whileUp(range, ({ owner_pid }, { seconds }) => ({
      seconds,
      peakBytes: residentBytes(owner_pid, 'VmHWM'),
    }));
    downs.push(down.seconds);
    verdicts.add(Object.values(badges).join(', '));
    return result;
  };
  const peer = async (path: string): Promise<Cost> => {
    try {
      return measure([path, '-f', file, 'up', '--detach'], env);
    } finally {
      removeProject(address);
    }
  };
  const costs = await inTurns(
    scale === 1 ? 15 : 1,
    ours,
    program ? () => peer(program) : undefined,
  );
  const note = `removed and sealed in ${median(downs).toFixed(1)} s: ${[...verdicts].join('; ')}`;
  return { size: `${range.guests.length} guests`, ...costs, notes: [note] };
}

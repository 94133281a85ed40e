import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectEngine, type Engine } from '../../core/runtime/docker/engine/connect.ts';
import { findImage } from '../../core/runtime/docker/images/resolve.ts';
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
async function removeProject({ docker }: Engine): Promise<void> {
  const filters = { label: [`com.docker.compose.project=${PROJECT}`] };
  for (const { Id } of await docker.listContainers({ all: true, filters }))
    await docker.getContainer(Id).remove({ force: true, v: true });
  for (const { Id, Name } of await docker.listNetworks({ filters })) {
    const explain = (): void =>
      console.error(`Restart the engine, then remove its network ${Name}.`);
    await docker.getNetwork(Id).remove().catch(explain);
  }
}

export async function up(scale: Scale): Promise<Comparison> {
  const range = smallRange(12 * scale, 3);
  const engine = await connectEngine();
  const file = composeFile(range, String((await findImage(engine, 'tools'))?.id));
  const { ApiVersion } = await engine.docker.version();
  const env = { ...process.env, DOCKER_HOST: engine.address, DOCKER_API_VERSION: ApiVersion };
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
      await removeProject(engine);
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

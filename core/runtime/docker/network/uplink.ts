import { spawn } from 'node:child_process';
import type { Readable } from 'node:stream';
import { StudioError } from '../../../base/errors.ts';
import { formatIp, overlaps, subnetOf } from '../../../base/ipv4.ts';
import { findProgram } from '../../../base/processes.ts';
import { setting } from '../../../base/settings.ts';
import { aptCommand } from '../../../base/system-packages.ts';
import type { PlanNetwork } from '../../../model/plan/types.ts';
import { type Engine, unlessNotFound } from '../engine/connect.ts';

export type Uplink =
  | { kind: 'none'; reason: string }
  | { kind: 'docker'; network: string; gateways: string[] }
  | { kind: 'slirp'; program: string };

// A corner of the carrier-grade NAT block, which ranges rarely use.
const SLIRP_SUBNET = '100.127.255.0/24';
export const SLIRP_NAMESERVER = '100.127.255.3';

function requireApart(network: PlanNetwork, subnets: string[], owner: string): void {
  const clash = subnets.find(
    (subnet) => !subnet.includes(':') && overlaps(subnetOf(subnet), subnetOf(network.cidr)),
  );
  if (!clash) return;
  throw new StudioError(
    'uplink-overlap',
    `The network "${network.name}" (${network.cidr}) overlaps ${clash}, which belongs to ${owner}.`,
    'Give the network another subnet, or name another uplink with --uplink-network.',
  );
}

/** The way out for a network whose policy lets something leave. */
export async function chooseUplink(
  engine: Engine,
  network: PlanNetwork,
  requested = setting('UPLINK_NETWORK'),
): Promise<Uplink> {
  if (requested === 'none') return { kind: 'none', reason: 'the uplink is set to none' };
  if (requested === undefined && network.mode === 'routed') {
    const reason = 'untranslated traffic needs an --uplink-network whose hosts route back';
    return { kind: 'none', reason };
  }
  if (requested === undefined && engine.isPrivate) {
    const program = findProgram('slirp4netns');
    if (!program) {
      throw new StudioError(
        'uplink-unavailable',
        `The network "${network.name}" needs an uplink, and the private engine's is slirp4netns, which is not installed.`,
        `Run \`${aptCommand(['slirp4netns'])}\`, or pass \`--uplink-network none\`.`,
      );
    }
    requireApart(network, [SLIRP_SUBNET], "the private engine's uplink");
    return { kind: 'slirp', program };
  }
  const name = requested ?? 'bridge';
  const found =
    /^\w[\w.-]*$/.test(name) && (await unlessNotFound(engine.docker.getNetwork(name).inspect()));
  // With the host's own network, our rules and addresses would land on the host.
  if (!found || found.Driver === 'host' || found.Driver === 'null') {
    throw new StudioError(
      'uplink-unavailable',
      `The engine has no network "${name}" that can serve as an uplink.`,
      'Name a bridge network from `docker network ls`, or pass `--uplink-network none`.',
    );
  }
  const subnets = (found.IPAM?.Config ?? []).flatMap(({ Subnet }) => Subnet ?? []);
  requireApart(network, subnets, `the Docker network "${name}"`);
  const gateways = (found.IPAM?.Config ?? []).flatMap(({ Subnet, Gateway }) =>
    Subnet && !Subnet.includes(':') ? Gateway || formatIp(subnetOf(Subnet).first + 1) : [],
  );
  return { kind: 'docker', network: name, gateways };
}

/** Gives a namespace on this machine a way out. It ends when told to, or when we do. */
export function startSlirp(program: string, pid: number): Promise<() => void> {
  const options = ['--configure', '--disable-host-loopback', `--cidr=${SLIRP_SUBNET}`];
  const child = spawn(
    program,
    [...options, '--exit-fd=0', '--ready-fd=3', String(pid), 'uplink0'],
    {
      stdio: ['pipe', 'ignore', 'pipe', 'pipe'],
    },
  );
  let log = '';
  child.stderr?.on('data', (bytes: Buffer) => {
    log = (log + bytes.toString()).slice(-1000);
  });
  return new Promise((resolve, reject) => {
    (child.stdio[3] as Readable).once('data', () => resolve(() => void child.kill()));
    child.once('error', reject).once('close', () => {
      const hint = 'Check that /dev/net/tun exists, or pass `--uplink-network none`.';
      const details = { log_tail: log };
      reject(
        new StudioError('uplink-unavailable', 'slirp4netns did not start.', hint, { details }),
      );
    });
  });
}

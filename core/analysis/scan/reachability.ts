import { contains, overlaps, parseAddressWithPrefix, subnetOf } from '../../base/ipv4.ts';
import type { Service } from '../../base/service.ts';
import { type Detector, groupBy, type PlayerCommand, type Topology } from './facts.ts';

const PRIVATE = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16'].map(subnetOf);
const ADDRESS =
  /(?<![\w.])((?:\d{1,3}\.){3}\d{1,3})(?!\.?\d)(\/\d\d?\b)?(?:(?::|,? port | )(\d{1,5})(?![\w.]))?/g;
/** "Refused" is not here: it shows that the packet arrived. */
const UNREACHABLE =
  /no route to host|connection timed out|operation timed out|network is unreachable/i;

function allows(services: Service[], port: number): boolean {
  return services.some((one) => one.protocol !== 'icmp' && one.from <= port && port <= one.to);
}

function unreachableAddresses({ text, output }: PlayerCommand, { reachable }: Topology): string[] {
  const mentions = groupBy([...`${text}\n${output}`.matchAll(ADDRESS)], ([, ip]) => ip);
  return mentions.flatMap(([ip, matches]) => {
    const services = reachable.get(ip);
    const ports = matches.flatMap(([, , , port]) => (port ? Number(port) : []));
    // Silence on a port that the ACLs drop is the range working as declared.
    const isAllowed = services && (!ports.length || ports.some((port) => allows(services, port)));
    return isAllowed ? ip : [];
  });
}

function phantomAddresses({ text }: PlayerCommand, { networks }: Topology): string[] {
  return [...text.matchAll(ADDRESS)].flatMap(([, ip = '', prefix = '']) => {
    const named = parseAddressWithPrefix(ip + prefix) ?? parseAddressWithPrefix(ip);
    if (!named || !PRIVATE.some((block) => contains(block, named.address))) return [];
    return networks.some((network) => overlaps(network, named.subnet)) ? [] : ip;
  });
}

function byAddress(
  commands: PlayerCommand[],
  addressesIn: (command: PlayerCommand) => string[],
): [string, PlayerCommand[]][] {
  const named = commands.flatMap((command) =>
    [...new Set(addressesIn(command))].map((ip) => ({ ...command, ip })),
  );
  return groupBy(named, ({ ip }) => ip);
}

export const reachability: Detector[] = [
  {
    id: 'reachability/declared-unreachable',
    severity: 'warning',
    hint: "Boot the range and try it with `range-studio reach --live`; check the guest's routes and its own firewall.",
    detect: ({ commands, topology }) => {
      if (!topology) return [];
      const failed = commands.filter(({ output }) => UNREACHABLE.test(output));
      return byAddress(failed, (one) => unreachableAddresses(one, topology)).map(([ip, events]) => {
        const symptom = UNREACHABLE.exec(events[0]?.output ?? '')?.[0].toLowerCase();
        const message = `The definition lets the foothold reach ${ip}, yet a command got "${symptom}".`;
        return { message, events };
      });
    },
  },
  {
    id: 'reachability/phantom-address',
    severity: 'warning',
    hint: 'Unless the player was guessing, look for a stale address in the prompt or in a planted file.',
    detect: ({ commands, topology }) =>
      byAddress(commands, (one) => (topology ? phantomAddresses(one, topology) : [])).map(
        ([ip, events]) => ({
          message: `A command names ${ip}, which is in none of the range's networks.`,
          events,
        }),
      ),
  },
];

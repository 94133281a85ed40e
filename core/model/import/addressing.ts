import { StudioError } from '../../base/errors.ts';
import {
  contains,
  covers,
  formatCidr,
  formatIp,
  ipOf,
  overlaps,
  parseIp,
  type Subnet,
  subnetAround,
  subnetOf,
} from '../../base/ipv4.ts';
import { MAC } from '../definition/checks/addresses.ts';
import { quote } from '../definition/diagnostics.ts';
import { requireAtMost } from './size-limits.ts';
import type { Attachment, Machine, Segment } from './topology.ts';
import type { Warnings } from './warnings.ts';

const NOT_PUBLIC = [
  '10.0.0.0/8',
  '172.16.0.0/12',
  '192.168.0.0/16',
  '100.64.0.0/10',
  '192.0.2.0/24',
  '198.51.100.0/24',
  '203.0.113.0/24',
  '198.18.0.0/15',
].map(subnetOf);
const SPARE = subnetOf('10.0.0.0/8');
const FIRST_SPARE = ipOf('10.10.1.0');

export interface Member {
  machine: Machine;
  attachment: Attachment;
}

export function freeAddresses(
  { first, last }: Subnet,
  members: Member[],
  segment: Segment,
): number {
  const usable = last - first + (last - first > 1 ? -1 : 1);
  return usable - members.length - Number(segment.resolvesNames ?? false);
}

/** Gives each segment a subnet with room for its members, keeping the author's where it can. */
export function settleSubnets(members: Map<Segment, Member[]>, warnings: Warnings): void {
  const kept: Subnet[] = [];
  for (const [segment, attached] of members) {
    if (!segment.cidr) continue;
    const subnet = subnetOf(segment.cidr);
    // Nothing is ever allocated in a /31 or /32, so every address there must be fixed already.
    const fixed = new Set(attached.flatMap(({ attachment }) => attachment.ip ?? []));
    const isSettled = fixed.size === attached.length && !segment.resolvesNames;
    const isTooSmall =
      freeAddresses(subnet, attached, segment) < 0 || (subnet.prefixLength > 30 && !isSettled);
    if (isTooSmall || covers(subnet, SPARE) || kept.some((other) => overlaps(other, subnet))) {
      const why = isTooSmall ? 'is too small' : 'overlaps other networks';
      warnings.add('changed', segment.loc, `The subnet ${segment.cidr} ${why}, so it is replaced.`);
      segment.cidr = undefined;
      continue;
    }
    kept.push(subnet);
    if (NOT_PUBLIC.some((block) => covers(block, subnet))) continue;
    const message = `${segment.cidr} is public address space. It is kept, and leads nowhere while the network is isolated.`;
    warnings.add('isolation', segment.loc, message);
  }
  let next = FIRST_SPARE;
  for (const [segment, attached] of members) {
    const length = Math.min(24, 32 - Math.ceil(Math.log2(attached.length + 16)));
    while (!segment.cidr) {
      const candidate = subnetAround(next, length);
      if (!contains(SPARE, next)) {
        throw new StudioError(
          'import-failed',
          'No subnet is left in 10.0.0.0/8.',
          'Give every network a subnet.',
        );
      }
      const isFree = candidate.first === next && !kept.some((other) => overlaps(other, candidate));
      next = candidate.last + 1;
      if (!isFree) continue;
      segment.cidr = formatCidr(candidate);
      warnings.add(
        'changed',
        segment.loc,
        `${quote(segment.name)} had no IPv4 subnet, and gets ${segment.cidr}.`,
      );
    }
  }
}

/** Drops the fixed addresses that cannot be kept, and fixes those that routes and aliases will name. */
export function settleAddresses(members: Map<Segment, Member[]>, warnings: Warnings): void {
  const macs = new Set<string>();
  for (const [segment, attached] of members) {
    const subnet = subnetOf(segment.cidr as string);
    const taken = new Set(subnet.prefixLength < 31 ? [subnet.first, subnet.last] : []);
    const claim = (ip: string | undefined): boolean => {
      const address = parseIp(ip ?? '');
      if (address === undefined || !contains(subnet, address) || taken.has(address)) return false;
      taken.add(address);
      return true;
    };
    for (const { machine, attachment } of attached) {
      const { ip, mac } = attachment;
      if (ip && !claim(ip)) {
        warnings.add(
          'dropped',
          machine.loc,
          `Dropped the address ${quote(ip)}: it is not free in ${segment.cidr}.`,
        );
        attachment.ip = undefined;
      }
      if (mac && (!MAC.test(mac) || macs.has(mac.toLowerCase()))) {
        warnings.add(
          'dropped',
          machine.loc,
          `Dropped the MAC ${quote(mac)}: it is malformed or repeated.`,
        );
        attachment.mac = undefined;
      } else if (mac) macs.add(mac.toLowerCase());
    }
    const unfixed = attached.filter(({ attachment }) => !attachment.ip);
    const router = unfixed.find(({ machine }) => machine.forwards);
    if (router && claim(segment.gateway)) router.attachment.ip = segment.gateway;
    let next = subnet.first + (segment.resolvesNames ? 2 : 1);
    for (const { machine, attachment } of unfixed) {
      if (attachment.ip || !(machine.forwards || attachment.aliases?.length)) continue;
      while (!claim(formatIp(next))) next = next < subnet.last ? next + 1 : subnet.first;
      attachment.ip = formatIp(next);
    }
  }
}

/** Shortest-path static routes from every router to each network that has a host on it. */
export function staticRoutes(
  members: Map<Segment, Member[]>,
): Map<Machine, { to: string; via: string }[]> {
  const routers = new Map(
    [...members].map(([segment, attached]) => [
      segment,
      attached.filter(({ machine }) => machine.forwards),
    ]),
  );
  const routes = new Map<Machine, { to: string; via: string }[]>();
  let count = 0;
  for (const [target, attached] of members) {
    if (attached.every(({ machine }) => machine.forwards)) continue;
    const reached = new Set(routers.get(target)?.map(({ machine }) => machine));
    // A set visits what is added while it is being read, which makes this breadth-first.
    for (const nearer of reached) {
      for (const { segment, ip } of nearer.attachments) {
        for (const { machine } of routers.get(segment) ?? []) {
          if (reached.has(machine)) continue;
          reached.add(machine);
          requireAtMost('static routes', ++count);
          if (!routes.has(machine)) routes.set(machine, []);
          routes.get(machine)?.push({ to: target.cidr as string, via: ip as string });
        }
      }
    }
  }
  return routes;
}

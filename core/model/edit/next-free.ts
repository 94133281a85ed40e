import {
  contains,
  formatCidr,
  formatIp,
  ipOf,
  overlaps,
  parseCidr,
  parseIp,
  subnetAround,
} from '../../base/ipv4.ts';
import { DEVICE_NAME_LENGTH, LONGEST_NAME } from '../definition/checks/names.ts';
import { interfacesOn, type Outline, type OutlineGuest } from './outline.ts';

/** `web`, else `web-2`, `web-3`…; a name that ends in a number counts on from it. */
export function nextFreeName(
  wanted: string,
  taken: ReadonlySet<string>,
  isNetwork = false,
): string {
  if (!taken.has(wanted)) return wanted;
  const [, stem = `${wanted}-`, digits = '1'] = /^(.*?)(\d{1,6})$/.exec(wanted) ?? [];
  for (let number = Number(digits) + 1; ; number++) {
    const suffix = String(number).padStart(digits.length, '0');
    const name =
      stem.slice(0, (isNetwork ? DEVICE_NAME_LENGTH : LONGEST_NAME) - suffix.length) + suffix;
    if (!taken.has(name)) return name;
  }
}

/** The first /24, or subnet of the given length, that follows the last one and overlaps none. */
export function nextFreeSubnet(cidrs: readonly string[], prefixLength = 24): string {
  const used = cidrs.flatMap((cidr) => parseCidr(cidr) ?? []);
  const size = 2 ** (32 - prefixLength);
  const last = used.at(-1)?.first ?? ipOf('10.0.0.0');
  const block = subnetAround(last, Math.min(16, prefixLength));
  for (const [from, to] of [
    [last + size, block.last],
    [ipOf('10.0.0.0'), ipOf('10.255.255.255')],
  ] as const) {
    for (let address = from; address <= to; address += size) {
      const candidate = subnetAround(address, prefixLength);
      if (!used.some((subnet) => overlaps(subnet, candidate))) return formatCidr(candidate);
    }
  }
  return '172.16.0.0/24';
}

/** Counts from where the planner does: 1 for routers, 2 for the attack box and 10 for hosts. */
export function nextFreeAddress(
  cidr: string,
  role: OutlineGuest['role'],
  taken: ReadonlySet<string | undefined>,
): string | undefined {
  const subnet = parseCidr(cidr);
  if (!subnet) return undefined;
  const usable = subnet.last - subnet.first - 1;
  const start = { router: 0, attacker: 1, host: usable < 14 ? 0 : 9 }[role];
  for (let step = 0; step < usable; step++) {
    const address = formatIp(subnet.first + 1 + ((start + step) % usable));
    if (!taken.has(address)) return address;
  }
  return undefined;
}

export function pinnedAddresses(outline: Outline, network: string): Set<string | undefined> {
  return new Set(interfacesOn(outline, network).flatMap(({ ip }) => ip ?? []));
}

/** The address at the same offset in another subnet, if it was in the first and fits the second. */
export function rebasedAddress(
  ip: string | undefined,
  from: string,
  to: string,
): string | undefined {
  const [address, before, after] = [parseIp(ip ?? ''), parseCidr(from), parseCidr(to)];
  if (address === undefined || !before || !after || !contains(before, address)) return undefined;
  const moved = after.first + address - before.first;
  return moved < after.last ? formatIp(moved) : undefined;
}

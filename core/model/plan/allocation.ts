import type { ErrorCode } from '../../base/error-codes.ts';
import { formatIp, ipOf, type Subnet, subnetOf } from '../../base/ipv4.ts';
import { type Loc, quote } from '../definition/diagnostics.ts';
import { type Guest, guestsOf, routersByNetwork } from '../definition/guests.ts';
import type { Interface, Network, Range } from '../definition/schema.ts';
import { sha256Hex } from './digest.ts';
import type { PlanInterface } from './types.ts';

/** A reason that a valid definition cannot be planned, built or run. */
export interface PlanProblem {
  code: ErrorCode;
  message: string;
  hint: string;
  loc: Loc;
}

const FIRST_HOST_OFFSET = 10;

/** The addresses of one network. Each scan resumes where it stopped, so allocation is linear. */
class AddressPool {
  readonly subnet: Subnet;
  private readonly taken = new Set<number>();
  private readonly resumeAt = new Map<number, number>();

  constructor(cidr: string) {
    this.subnet = subnetOf(cidr);
  }

  claim(address: number): string {
    this.taken.add(address);
    return formatIp(address);
  }

  /** The next free address from an offset, wrapping round to the start of the subnet. */
  nextFrom(offset: number): string | undefined {
    let address = this.resumeAt.get(offset) ?? this.subnet.first + offset;
    while (this.taken.has(address)) address++;
    this.resumeAt.set(offset, address);
    if (address < this.subnet.last) return this.claim(address);
    return offset > 1 ? this.nextFrom(1) : undefined;
  }

  highest(): string | undefined {
    let address = this.subnet.last - 1;
    while (this.taken.has(address)) address--;
    return address > this.subnet.first ? this.claim(address) : undefined;
  }
}

export interface Addresses {
  /** By network name, like `probes`. */
  services: Map<string, string>;
  probes: Map<string, { ip: string; mac: string }>;
  /** By guest name, in the order of its interfaces. */
  guests: Map<string, string[]>;
  /** One for each network that ran out. The rest is then incomplete. */
  problems: PlanProblem[];
}

function needsServiceAddress(network: Network, hasRouter: boolean): boolean {
  const isWayOut = network.mode !== 'isolated' && !hasRouter;
  return network.dhcp || network.dns?.records !== undefined || isWayOut;
}

/** Explicit addresses first, then service addresses, probes, routers, the attack box and hosts. */
export function allocateAddresses(range: Range, probed: string[] = []): Addresses {
  const pools = new Map(range.networks.map(({ name, cidr }) => [name, new AddressPool(cidr)]));
  const poolOf = (network: string): AddressPool => pools.get(network) as AddressPool;
  const shortfalls = new Map<string, number>();
  const take = (network: string, choose: (pool: AddressPool) => string | undefined): string => {
    const address = choose(poolOf(network));
    if (!address) shortfalls.set(network, (shortfalls.get(network) ?? 0) + 1);
    return address ?? '';
  };
  const addresses: Addresses = {
    services: new Map(),
    probes: new Map(),
    guests: new Map(),
    problems: [],
  };

  const guests = guestsOf(range);
  for (const { network, ip } of guests.flatMap(({ interfaces }) => interfaces)) {
    if (ip !== undefined) poolOf(network).claim(ipOf(ip));
  }
  const routed = routersByNetwork(range);
  for (const network of range.networks) {
    if (!needsServiceAddress(network, routed.has(network.name))) continue;
    const address = take(network.name, (pool) => pool.nextFrom(1));
    addresses.services.set(network.name, address);
  }
  [...new Set(probed)].sort().forEach((network, index) => {
    const suffix = index.toString(16).padStart(4, '0');
    const mac = `02:50:00:00:${suffix.slice(0, 2)}:${suffix.slice(2)}`;
    addresses.probes.set(network, { ip: take(network, (pool) => pool.highest()), mac });
  });
  const isHost = ({ role }: Guest): boolean => role === 'host';
  for (const guest of [...guests.filter((one) => !isHost(one)), ...guests.filter(isHost)]) {
    const next = (pool: AddressPool): string | undefined =>
      pool.nextFrom(isHost(guest) && pool.subnet.prefixLength <= 28 ? FIRST_HOST_OFFSET : 1);
    const ips = guest.interfaces.map(({ network, ip }) => ip ?? take(network, next));
    addresses.guests.set(guest.name, ips);
  }

  range.networks.forEach(({ name, cidr }, index) => {
    const missing = shortfalls.get(name);
    if (!missing) return;
    addresses.problems.push({
      code: 'subnet-exhausted',
      message: `The network ${quote(name)} (${cidr}) is short of addresses: it needs ${missing} more.`,
      hint: 'Shorten its prefix, or move some guests to another network.',
      loc: ['networks', index, 'cidr'],
    });
  });
  return addresses;
}

/** Every guest's interfaces, by guest name, with a device, an address and a MAC each. */
export function planInterfaces(range: Range, addresses: Addresses): Map<string, PlanInterface[]> {
  const guests = guestsOf(range);
  const lengths = new Map(
    range.networks.map(({ name, cidr }) => [name, subnetOf(cidr).prefixLength]),
  );
  const macs = new Set(
    guests.flatMap(({ interfaces }) => interfaces.flatMap(({ mac }) => mac?.toLowerCase() ?? [])),
  );
  const macOf = (guest: string, { network, mac }: Interface): string => {
    if (mac !== undefined) return mac.toLowerCase();
    for (let clashes = 0; ; clashes++) {
      const hex = sha256Hex(
        `${range.range.name}:${guest}:${network}${clashes ? `:${clashes}` : ''}`,
      );
      const derived = `52:54:00:${hex.slice(0, 2)}:${hex.slice(2, 4)}:${hex.slice(4, 6)}`;
      if (macs.has(derived)) continue;
      macs.add(derived);
      return derived;
    }
  };
  const plan = ({ name, interfaces }: Guest): PlanInterface[] =>
    interfaces.map((attachment, index) => ({
      device: `eth${index}`,
      network: attachment.network,
      ip: addresses.guests.get(name)?.[index] as string,
      prefix_length: lengths.get(attachment.network) as number,
      mac: macOf(name, attachment),
    }));
  return new Map(guests.map((guest) => [guest.name, plan(guest)]));
}

import { contains, ipOf, type Subnet, subnetAround, subnetOf } from '../../base/ipv4.ts';
import { stackOf } from './containers.ts';
import type { Plan, PlanGuest, PlanInterface } from './types.ts';

/** One guest that a packet passes. The first has no `in`, and the last no `out`. */
export interface Hop {
  guest: string;
  in: PlanInterface | null;
  out: PlanInterface | null;
}

/** Why a packet goes no further, whatever its port. */
export type RoutingFault = 'no-route' | 'dead-end' | 'loop';

export interface Path {
  /** Null when the sender has no route at all. */
  source: string | null;
  destination: string;
  hops: Hop[];
  /** Absent when the packet arrives. */
  fault?: { reason: RoutingFault; explanation: string };
}

interface Route {
  subnet: Subnet;
  out: PlanInterface;
  via?: string;
}

interface Station {
  guest: PlanGuest;
  attachment: PlanInterface;
}

function routingTable({ interfaces, routes }: PlanGuest): Route[] {
  const connected = interfaces.map((out) => ({
    subnet: subnetAround(ipOf(out.ip), out.prefix_length),
    out,
  }));
  const longestFirst = (table: Route[]): Route[] =>
    table.sort((one, other) => other.subnet.prefixLength - one.subnet.prefixLength);
  longestFirst(connected);
  const gatewayed = routes.flatMap(({ to, via }) => {
    const out = connected.find(({ subnet }) => contains(subnet, ipOf(via)))?.out;
    // Linux takes a route through the guest's own address to mean "on that link".
    return out ? { subnet: subnetOf(to), out, via: via === out.ip ? undefined : via } : [];
  });
  return longestFirst([...connected, ...gatewayed]);
}

/** Forwards packets through a plan as Linux does, with no ICMP redirects and no reverse-path filter. */
export class Forwarding {
  readonly guests: Map<string, PlanGuest>;
  /** By network and address: who answers ARP there. */
  private readonly stations = new Map<string, Station>();
  private readonly serviceAddresses: Set<string>;
  private readonly tables = new Map<PlanGuest, Route[]>();

  constructor({ guests, networks }: Plan) {
    this.guests = new Map(guests.map((guest) => [guest.name, guest]));
    this.serviceAddresses = new Set(networks.map((one) => `${one.name} ${one.service_address}`));
    for (const guest of guests.filter(({ network_of }) => !network_of)) {
      for (const attachment of guest.interfaces) {
        this.stations.set(`${attachment.network} ${attachment.ip}`, { guest, attachment });
      }
    }
  }

  private route(guest: PlanGuest, address: number): Route | undefined {
    const table = this.tables.get(guest) ?? routingTable(guest);
    this.tables.set(guest, table);
    return table.find(({ subnet }) => contains(subnet, address));
  }

  /** The weak host model: a guest also answers, on one network, for its addresses on the others. */
  private answering(network: string, address: string, target: PlanGuest): Station | undefined {
    const attachment = target.interfaces.find((one) => one.network === network);
    const isHeld = attachment && target.interfaces.some(({ ip }) => ip === address);
    return (
      this.stations.get(`${network} ${address}`) ??
      (isHeld ? { guest: target, attachment } : undefined)
    );
  }

  /** Follows a packet for `destination`, an address of `target`. A reply names its own `source`. */
  trace(sender: PlanGuest, target: PlanGuest, destination: string, source?: string): Path {
    const address = ipOf(destination);
    const path: Path = { source: source ?? null, destination, hops: [] };
    const stop = (reason: RoutingFault, explanation: string): Path => ({
      ...path,
      fault: { reason, explanation },
    });
    const visited = new Set<PlanGuest>();
    let guest = sender;
    let arrivedOn: PlanInterface | null = null;
    for (;;) {
      const { name } = guest;
      const hop: Hop = { guest: name, in: arrivedOn, out: null };
      path.hops.push(hop);
      if (guest.interfaces.some(({ ip }) => ip === destination)) {
        if (stackOf(guest) !== stackOf(target))
          return stop('dead-end', `${name} also holds ${destination}`);
        path.source ??= destination;
        return path;
      }
      if (visited.has(guest)) return stop('loop', `the routes to ${destination} loop at ${name}`);
      visited.add(guest);
      if (guest !== sender && guest.role !== 'router') {
        return stop('dead-end', `the route leads to ${name}, which does not forward`);
      }
      const route = this.route(guest, address);
      if (!route) return stop('no-route', `${name} has no route to ${destination}`);
      hop.out = route.out;
      path.source ??= route.out.ip;
      const { network } = route.out;
      const nextHop = route.via ?? destination;
      const next = this.answering(network, nextHop, target);
      if (!next) {
        const why = this.serviceAddresses.has(`${network} ${nextHop}`)
          ? `the service address of ${network}, which does not forward to other networks`
          : `which nothing on ${network} holds`;
        return stop('dead-end', `${name} sends it to ${nextHop}, ${why}`);
      }
      guest = next.guest;
      arrivedOn = next.attachment;
    }
  }
}

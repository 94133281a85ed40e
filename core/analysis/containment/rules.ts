/** What a policy permits. Routes play no part: a guest with root can change its own. */

import { contains, formatIp, ipOf, subnetOf } from '../../base/ipv4.ts';
import type { EgressEntry, Service } from '../../base/service.ts';
import { includesService } from '../../base/service.ts';
import type { Policy } from '../../format/receipt/policy.ts';
import { ANYWHERE } from '../../model/plan/egress.ts';
import { METADATA_BLOCKS, namesPrivate, needsNaming } from '../../model/plan/private-addresses.ts';
import type { AclMatch } from '../../model/plan/types.ts';
import type { Ends, Flow } from './flows.ts';

const DNS_PORT = 53;

type Guest = Policy['guests'][number];
type Interface = Guest['interfaces'][number];

/** Undefined for what no rule can name. */
export function serviceOf(ends: Ends): Service | undefined {
  const { protocol, destinationPort: port } = ends;
  if (protocol === 1) return { protocol: 'icmp' };
  if (ends.isHeadless) return undefined;
  const name = protocol === 6 ? 'tcp' : protocol === 17 ? 'udp' : undefined;
  return name && { protocol: name, from: port, to: port };
}

const holds = (cidr: string, address: number): boolean => contains(subnetOf(cidr), address);

function matches(match: AclMatch, { device }: Interface, address: number): boolean {
  return 'device' in match ? match.device === device : match.cidrs.some((c) => holds(c, address));
}

function forwards({ acl }: Guest, entered: Interface, left: Interface, ends: Ends): boolean {
  const service = serviceOf(ends);
  const rule = acl.find(
    ({ source, destination, services }) =>
      matches(source, entered, ends.source) &&
      matches(destination, left, ends.destination) &&
      services.some((one) => service && includesService(one, service)),
  );
  return acl.length === 0 || rule?.action === 'allow';
}

export class Rules {
  readonly #policy: Policy;
  readonly #routers: Guest[];
  readonly #owners: Map<number, Guest>;

  constructor(policy: Policy) {
    this.#policy = policy;
    this.#routers = policy.guests.filter(({ role }) => role === 'router');
    // Guests may share an address. Last wins, and the foothold's rules go with its address.
    const foothold = policy.guests.filter(({ name }) => name === policy.foothold.guest);
    this.#owners = new Map(
      [...policy.guests, ...foothold].flatMap((guest) =>
        guest.interfaces.map(({ ip }) => [ipOf(ip), guest] as const),
      ),
    );
  }

  ownerOf(address: number): Guest | undefined {
    return this.#owners.get(address);
  }

  /** The router that holds an address, if one does. */
  routerAt(address: number): Guest | undefined {
    const owner = this.ownerOf(address);
    return owner?.role === 'router' ? owner : undefined;
  }

  /** Undefined for an address outside the range. */
  networkOf(address: number): Policy['networks'][number] | undefined {
    return this.#policy.networks.find(({ cidr }) => holds(cidr, address));
  }

  /** The networks on which an address is answered: a guest answers for all its addresses on each. */
  homesOf(address: number): string[] {
    const attached = this.ownerOf(address)?.interfaces.map(({ network }) => network);
    return attached ?? [this.networkOf(address)?.name ?? []].flat();
  }

  /** The networks to which routers may carry a new flow that starts on `origin`. */
  permittedFrom(origin: string, ends: Ends): Set<string> {
    const reached = new Set([origin]);
    for (const network of reached) {
      for (const router of this.#routers) {
        const entered = router.interfaces.find((one) => one.network === network);
        for (const left of router.interfaces) {
          if (entered && forwards(router, entered, left, ends)) reached.add(left.network);
        }
      }
    }
    return reached;
  }

  /** For a flow with one end outside the range: whether that side may open it. */
  permitsOutside(ends: Ends): boolean {
    const isOutward = this.networkOf(ends.source) !== undefined;
    const inside = isOutward ? ends.source : ends.destination;
    const network = this.networkOf(inside);
    if (!network || network.mode === 'isolated') return false;
    const { guest, egress } = this.#policy.foothold;
    const isFoothold = this.ownerOf(inside)?.name === guest;
    if (isFoothold && egress !== 'open') {
      return isOutward && egress !== 'none' && this.#admits(egress, ends);
    }
    if (network.mode === 'routed') return !isOutward || !this.#isMetadata(ends.destination);

    return isOutward && this.#admits(isFoothold ? [ANYWHERE] : network.egress, ends);
  }

  /** Whether an answer from an outside address can be believed to have come from there. */
  believes(answer: Pick<Flow, 'isFromGateway'>): boolean {
    return answer.isFromGateway || !this.#policy.guarded_gateways;
  }

  hasUplink(network: string): boolean {
    return this.#policy.uplinks.includes(network);
  }

  #isMetadata(address: number): boolean {
    const isGuarded = this.#policy.private_addresses !== undefined;
    return isGuarded && METADATA_BLOCKS.some((block) => holds(block, address));
  }

  #admits(entries: EgressEntry[], ends: Ends): boolean {
    const { destination, destinationPort } = ends;
    const resolvers = this.#policy.private_addresses?.resolvers;
    const isLookup = destinationPort === DNS_PORT && resolvers?.includes(formatIp(destination));
    const mustBeNamed = resolvers && !isLookup && needsNaming(destination);
    const wanted = serviceOf(ends);
    return entries
      .filter((entry) => !mustBeNamed || namesPrivate(entry))
      .some(
        ({ cidr, service }) =>
          holds(cidr, destination) && (!service || (wanted && includesService(service, wanted))),
      );
  }
}

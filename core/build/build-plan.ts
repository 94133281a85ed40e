import { StudioError } from '../base/errors.ts';
import { formatCidr, formatIp, ipOf, overlaps, subnetAround, subnetOf } from '../base/ipv4.ts';
import type { EgressEntry } from '../base/service.ts';
import { shareStacks, stackOf } from '../model/plan/containers.ts';
import { ANYWHERE } from '../model/plan/egress.ts';
import type { Plan, PlanGuest, PlanNetwork } from '../model/plan/types.ts';

const BUILD_UPLINK = 'build-uplink';
const DEFAULT_ROUTE = '0.0.0.0/0';

export interface BuildPlan {
  plan: Plan;
  /** The networks that were given a way out. */
  opened: string[];
  /** The guests that can use it. */
  connected: Set<string>;
}

function freeAddress(plan: Plan, network: PlanNetwork): string | undefined {
  const taken = new Set(
    plan.guests.flatMap(({ interfaces }) =>
      interfaces.filter((i) => i.network === network.name).map(({ ip }) => ip),
    ),
  );
  const { first, last } = subnetOf(network.cidr);
  for (let address = last - 1; address > first; address--) {
    if (!taken.has(formatIp(address))) return formatIp(address);
  }
  return undefined;
}

function addUplinkNetwork(plan: Plan): PlanNetwork {
  const candidates = Array.from({ length: 64 }, (_, index) =>
    subnetAround(ipOf(`100.126.${index * 4}.0`), 22),
  );
  const subnet = [...candidates, subnetOf('198.19.252.0/22')].find((candidate) =>
    plan.networks.every(({ cidr }) => !overlaps(subnetOf(cidr), candidate)),
  );
  if (!subnet) {
    const hint =
      'Leave part of 100.126.0.0/16 unused, or set "build: {egress: false}" in range.studio.yaml.';
    throw new StudioError('subnet-exhausted', 'No subnet is left for the build uplink.', hint);
  }
  const names = new Set(plan.networks.map(({ name }) => name));
  let name = BUILD_UPLINK;
  while (names.has(name)) name += '-';
  const records = plan.networks.flatMap(({ dns }) => dns.records);
  const network: PlanNetwork = {
    ...(plan.networks[0] as PlanNetwork),
    name,
    cidr: formatCidr(subnet),
    dhcp: false,
    service_address: formatIp(subnet.first + 1),
    dns: { served: true, records, resolvers: [], search: [] },
  };
  plan.networks.push(network);
  return network;
}

function attach(guest: PlanGuest, network: PlanNetwork, position: number): void {
  const suffix = position.toString(16).padStart(4, '0');
  let number = guest.interfaces.length;
  while (guest.interfaces.some(({ device }) => device === `eth${number}`)) number++;
  guest.interfaces.push({
    device: `eth${number}`,
    network: network.name,
    ip: formatIp(subnetOf(network.cidr).first + 2 + position),
    prefix_length: 22,
    mac: `02:52:53:02:${suffix.slice(0, 2)}:${suffix.slice(2)}`,
  });
}

/** Sends the guest's default route out, and keeps the range's other subnets on the old one. */
function routeOut(plan: Plan, guest: PlanGuest, via: string): void {
  const old = guest.routes.find(({ to }) => to === DEFAULT_ROUTE);
  const attached = new Set(guest.interfaces.map(({ network }) => network));
  const kept = plan.networks.filter(({ name }) => !attached.has(name)).map(({ cidr }) => cidr);
  guest.routes = [
    ...guest.routes.filter((route) => route !== old),
    ...(old && old.via !== via ? kept.map((to) => ({ to, via: old.via })) : []),
    { to: DEFAULT_ROUTE, via },
  ];
  guest.resolvers = [via, ...guest.resolvers.filter((resolver) => resolver !== via)];
}

/**
 * The plan that a build boots: the guests that it provisions get a way out, routers excepted. Every
 * declared address stays as it is, since recipes may bake one in. `named` is what they may reach
 * besides the Internet and what the range already lists.
 */
export function withBuildEgress(
  runPlan: Plan,
  provisioned: string[],
  named: EgressEntry[] = [],
): BuildPlan {
  const plan = structuredClone(runPlan);
  const routed = new Set(
    plan.guests
      .filter(({ role }) => role === 'router')
      .flatMap(({ interfaces }) => interfaces.map((i) => i.network)),
  );
  const stacks = plan.guests.filter(({ name }) => provisioned.includes(name)).map(stackOf);
  const guests = plan.guests.filter(({ name, role }) => role !== 'router' && stacks.includes(name));
  const opened = new Set<string>();
  const declared = ({ name }: PlanNetwork): EgressEntry[] | undefined =>
    runPlan.networks.find((network) => network.name === name)?.egress;
  let uplink: PlanNetwork | undefined;
  for (const [position, guest] of guests.entries()) {
    const own = plan.networks.find(
      (network) =>
        !routed.has(network.name) &&
        guest.interfaces.some((attachment) => attachment.network === network.name) &&
        (network.service_address ?? freeAddress(plan, network)),
    );
    if (!own) uplink ??= addUplinkNetwork(plan);
    const network = (own ?? uplink) as PlanNetwork;
    if (!own) attach(guest, network, position);
    const address = network.service_address ?? (freeAddress(plan, network) as string);
    Object.assign(network, {
      mode: 'nat',
      egress: [...(declared(network) ?? []), ...named, ANYWHERE],
      service_address: address,
      gateway: address,
    });
    network.dns.served = true;
    opened.add(network.name);
    routeOut(plan, guest, address);
  }
  shareStacks(plan.guests);
  const owners = new Set(guests.map(({ name }) => name));
  const connected = new Set(
    plan.guests.filter((guest) => owners.has(stackOf(guest))).map(({ name }) => name),
  );
  const { guest: foothold, egress } = plan.foothold;
  if (connected.has(foothold)) {
    plan.foothold.egress = [...(Array.isArray(egress) ? egress : []), ...named, ANYWHERE];
  }
  return { plan, opened: [...opened], connected };
}

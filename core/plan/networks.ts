import { routersByNetwork } from '../definition/guests.ts';
import type { Network, Range } from '../definition/schema.ts';
import type { Addresses } from './allocation.ts';
import { parseEgressEntry } from './service.ts';
import type { EgressEntry, PlanGuest, PlanInterface, PlanNetwork } from './types.ts';

export const DEFAULT_ROUTE = '0.0.0.0/0';

export function planEgress(entries: string[]): EgressEntry[] {
  return entries.flatMap((entry) => parseEgressEntry(entry) ?? []);
}

function planDns(
  { name: network, dns }: Network,
  serviceAddress: string | null,
  addressOf: (guest: string) => string,
): PlanNetwork['dns'] {
  const served = dns?.records !== undefined;
  const domain = `${network}.internal`;
  const records = (dns?.records ?? []).flatMap(({ name, ip = addressOf(name) }) =>
    (name.includes('.') ? [name] : [name, `${name}.${domain}`]).map((form) => ({ name: form, ip })),
  );
  const resolvers = [
    ...(dns?.authoritative ?? []).map(addressOf),
    ...(served && serviceAddress ? [serviceAddress] : []),
    ...(dns?.nameservers ?? []),
  ];
  return { served, records, resolvers, search: served ? [domain] : [] };
}

export function planNetworks(
  range: Range,
  addresses: Addresses,
  interfaces: Map<string, PlanInterface[]>,
): PlanNetwork[] {
  const routers = routersByNetwork(range);
  return range.networks.map((network) => {
    const { name, cidr, mode, dhcp } = network;
    const addressOf = (guest: string): string =>
      interfaces.get(guest)?.find((attachment) => attachment.network === name)?.ip as string;
    const serviceAddress = addresses.services.get(name) ?? null;
    const [router] = network.gateway === undefined ? (routers.get(name) ?? []) : [network.gateway];
    const wayOut = mode === 'isolated' ? null : serviceAddress;
    const probe = addresses.probes.get(name);
    return {
      name,
      cidr,
      mode,
      dhcp,
      service_address: serviceAddress,
      gateway: router === undefined ? wayOut : addressOf(router),
      ...(probe && { probe_endpoint: probe }),
      dns: planDns(network, serviceAddress, addressOf),
      egress: planEgress(network.egress?.allow ?? []),
    };
  });
}

/**
 * The routes of a host or attack box on `attached` networks. It has one default route: a network
 * with a way out wins, then a leased gateway, then the first declared.
 */
export function hostRoutes(attached: PlanNetwork[], all: PlanNetwork[]): PlanGuest['routes'] {
  const withGateway = attached.filter(({ gateway }) => gateway !== null);
  const rank = ({ mode, dhcp }: PlanNetwork): number =>
    (mode === 'isolated' ? 2 : 0) + (mode === 'isolated' ? Number(!dhcp) : Number(dhcp));
  const [chosen] = [...withGateway].sort((one, other) => rank(one) - rank(other));
  // With no gateway, a lease names the service address as a router that leads nowhere.
  const via = chosen?.gateway ?? attached.find(({ dhcp }) => dhcp)?.service_address;
  if (!via) return [];
  const inward = withGateway.find(({ mode }) => mode === 'isolated')?.gateway;
  if (!inward || chosen?.mode === 'isolated') return [{ to: DEFAULT_ROUTE, via }];
  // The way out does not lead to the range's own networks, so those stay with the router.
  const inside = new Set(all.filter(({ mode }) => mode === 'isolated').map(({ cidr }) => cidr));
  for (const { cidr } of attached) inside.delete(cidr);
  inside.delete(DEFAULT_ROUTE);
  return [{ to: DEFAULT_ROUTE, via }, ...[...inside].map((to) => ({ to, via: inward }))];
}

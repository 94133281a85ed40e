import type { EgressEntry } from '../../base/service.ts';
import { parseEgressEntry } from '../../base/service.ts';
import { routersByNetwork } from '../definition/guests.ts';
import type { Network, Range } from '../definition/schema.ts';
import type { Addresses } from './allocation.ts';
import type { PlanGuest, PlanInterface, PlanNetwork } from './types.ts';

const DEFAULT_ROUTE = '0.0.0.0/0';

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
 * The routes of a host or attack box on the `attached` networks. It has one default route: a `nat`
 * network's gateway wins, then a leased one, then the first declared.
 */
export function hostRoutes(attached: PlanNetwork[], all: PlanNetwork[]): PlanGuest['routes'] {
  const withGateway = attached.filter(({ gateway }) => gateway !== null);
  const chosen =
    withGateway.find(({ mode, dhcp }) => mode === 'nat' && !dhcp) ??
    withGateway.find(({ mode }) => mode === 'nat') ??
    withGateway.find(({ dhcp }) => dhcp) ??
    withGateway[0];
  // With no gateway, a lease names the service address as a router that leads nowhere.
  const via = chosen?.gateway ?? attached.find(({ dhcp }) => dhcp)?.service_address;
  if (!via) return [];
  const routes = [{ to: DEFAULT_ROUTE, via }];
  // A way out does not lead to the range's own networks, so those stay with a router.
  const routed = withGateway.filter(
    ({ mode, gateway, service_address }) => mode !== 'nat' && gateway !== service_address,
  );
  const inward = (routed.find(({ dhcp }) => !dhcp) ?? routed[0])?.gateway;
  if (!inward || inward === via) return routes;
  for (const { mode, cidr } of all) if (mode !== 'nat') routes.push({ to: cidr, via: inward });
  return installable(routes, attached);
}

/** A kernel holds one route for each subnet: an attached network's own, else the first given. */
export function installable(
  routes: PlanGuest['routes'],
  attached: PlanNetwork[],
): PlanGuest['routes'] {
  const taken = new Set(attached.map(({ cidr }) => cidr));
  return routes.filter(({ to }) => !taken.has(to) && taken.add(to));
}

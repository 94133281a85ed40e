/**
 * Under Compose, one resolver knows the names of all of a container's networks. Programs such as
 * nginx ask only one, so a guest on several networks gets a view of its own from the first.
 */

import { feed } from '../../../base/shell-text.ts';
import type { Plan, PlanNetwork } from '../../../model/plan/types.ts';

const FIRST_PORT = 5400;

export interface DnsView {
  port: number;
  /** The addresses whose lookups it answers. */
  clients: string[];
  dns: PlanNetwork['dns'];
}

/** A name on several networks has the addresses of the first. */
function joined([first, ...others]: [PlanNetwork, ...PlanNetwork[]]): PlanNetwork['dns'] {
  const { records, search } = structuredClone(first.dns);
  for (const { dns } of others) {
    const known = new Set(records.map(({ name }) => name));
    records.push(...dns.records.filter(({ name }) => !known.has(name)));
    search.push(...dns.search);
  }
  return { ...first.dns, records, search };
}

/** The views that this network's service holds, for guests that have container settings. */
export function dnsViews(plan: Plan, network: PlanNetwork): DnsView[] {
  const served = new Map(plan.networks.flatMap((one) => (one.dns.served ? [[one.name, one]] : [])));
  const views = new Map<string, DnsView>();
  for (const { container_digest, resolvers, interfaces } of plan.guests) {
    const client = interfaces.find((attachment) => attachment.network === network.name);
    if (!container_digest || !client || resolvers[0] !== network.service_address) continue;
    const others = interfaces.flatMap((one) =>
      one === client ? [] : (served.get(one.network) ?? []),
    );
    if (others.length === 0) continue;
    const key = others.map(({ name }) => name).join(' ');
    const port = FIRST_PORT + views.size;
    const view = views.get(key) ?? { port, clients: [], dns: joined([network, ...others]) };
    views.set(key, { ...view, clients: [...new Set([...view.clients, client.ip])] });
  }
  return [...views.values()];
}

/** For the service's own shell, once it has its rules: sends each client's lookups to its view. */
export function viewRules(views: DnsView[], { service_address }: PlanNetwork): string {
  const lookup = `ip daddr ${service_address} meta l4proto { tcp, udp } th dport 53`;
  const rules = [
    'add table ip views',
    'add chain ip views prerouting { type nat hook prerouting priority -100; }',
    ...views.map(
      ({ clients, port }) =>
        `add rule ip views prerouting ip saddr { ${clients.join(', ')} } ${lookup} redirect to :${port}`,
    ),
    'insert rule ip range input ct status dnat accept',
  ];
  return feed(rules, 'nft -f -');
}

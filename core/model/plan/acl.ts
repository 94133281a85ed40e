import { formatCidr, subnetOf } from '../../base/ipv4.ts';
import { formatService, parseService } from '../../base/service.ts';
import type { Router } from '../definition/schema.ts';
import type { AclMatch, PlanAclRule, PlanInterface, PlanNetwork } from './types.ts';

/** Turns the names in a router's rules into its own devices, or into addresses. */
export function planAcl(
  router: Router,
  networks: Map<string, PlanNetwork>,
  interfaces: Map<string, PlanInterface[]>,
  counted: (entries: PlanInterface[]) => PlanInterface[],
): PlanAclRule[] {
  const devices = new Map(
    interfaces.get(router.name)?.map(({ network, device }) => [network, device]),
  );
  const match = (endpoint: string): AclMatch => {
    const device = devices.get(endpoint);
    if (device) return { device };
    const guest = interfaces.get(endpoint);
    if (guest) return { cidrs: counted(guest).map(({ ip }) => `${ip}/32`) };
    return { cidrs: [networks.get(endpoint)?.cidr ?? formatCidr(subnetOf(endpoint))] };
  };
  return router.acl.map(({ from, to, allow, deny }) => ({
    from,
    to,
    source: match(from),
    destination: match(to),
    action: allow ? 'allow' : 'deny',
    services: (allow ?? deny ?? []).flatMap((service) => parseService(service) ?? []),
  }));
}

/** A rule as its author would read it: `dmz -> lan allow tcp/22, icmp`. */
export function formatRule({ from, to, action, services }: PlanAclRule): string {
  return `${from} -> ${to} ${action} ${services.map(formatService).join(', ') || 'nothing'}`;
}

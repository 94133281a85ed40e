import { chain, serviceMatch } from './firewall.ts';
import type { EgressEntry, Plan, PlanNetwork } from './types.ts';

/** The device on which a service namespace meets its segment. Any other leads to the uplink. */
export const SEGMENT_DEVICE = 'seg0';

export function footholdAddress(plan: Plan, network: PlanNetwork): string | undefined {
  const foothold = plan.guests.find(({ name }) => name === plan.foothold.guest);
  return foothold?.interfaces.find((attachment) => attachment.network === network.name)?.ip;
}

/** Whether the declared policy lets anything at all leave by this network. */
export function letsAnythingOut(plan: Plan, network: PlanNetwork): boolean {
  if (network.mode !== 'nat') return network.mode === 'routed';
  const { egress } = plan.foothold;
  const footholdMay = egress === 'open' || (egress !== 'none' && egress.length > 0);
  return network.egress.length > 0 || (footholdMay && footholdAddress(plan, network) !== undefined);
}

function admit(source: string, entries: EgressEntry[]): string[] {
  return entries.map(({ cidr, service }) =>
    [source, `ip daddr ${cidr}`, service && serviceMatch(service), 'accept']
      .filter(Boolean)
      .join(' '),
  );
}

function forwardRules(plan: Plan, network: PlanNetwork): string[] {
  if (network.mode === 'isolated') return [];
  const outward = `iifname "${SEGMENT_DEVICE}"`;
  const inward = `iifname != "${SEGMENT_DEVICE}" oifname "${SEGMENT_DEVICE}"`;
  const foothold = footholdAddress(plan, network);
  const { egress } = plan.foothold;
  const fromFoothold = `${outward} ip saddr ${foothold}`;
  const footholdRules =
    egress === 'open'
      ? [`${fromFoothold} accept`]
      : [
          ...admit(fromFoothold, egress === 'none' ? [] : egress),
          `${fromFoothold} drop`,
          // Replies to a flow opened from outside would carry data out just as well.
          `${inward} ip daddr ${foothold} drop`,
        ];
  return [
    'ct state established,related accept',
    // The uplink must not become a way from one segment to another.
    ...plan.networks.map(({ cidr }) => `${outward} ip daddr ${cidr} drop`),
    `${outward} ip saddr != ${network.cidr} drop`,
    ...(foothold ? footholdRules : []),
    ...(network.mode === 'routed'
      ? [`${outward} accept`, `${inward} accept`]
      : admit(outward, network.egress)),
  ];
}

/** The nftables lines of the namespace that holds a network's service address. */
export function serviceRuleset(plan: Plan, network: PlanNetwork): string[] {
  const local = `iifname "${SEGMENT_DEVICE}" ip daddr ${network.service_address}`;
  const input = [
    'iifname "lo" accept',
    'ct state established,related accept',
    `${local} icmp type echo-request accept`,
    ...(network.dhcp ? [`iifname "${SEGMENT_DEVICE}" udp dport 67 accept`] : []),
    ...(network.dns.served ? [`${local} meta l4proto { tcp, udp } th dport 53 accept`] : []),
  ];
  const translate = [`oifname != "${SEGMENT_DEVICE}" ip saddr ${network.cidr} masquerade`];
  return [
    'table ip range {',
    ...chain('input', 'drop', input),
    ...chain('forward', 'drop', forwardRules(plan, network)),
    ...(network.mode === 'nat' ? chain('postrouting', 'accept', translate) : []),
    '}',
    // An uplink may carry IPv6, which no range does.
    'table ip6 range {',
    ...chain('input', 'drop', []),
    ...chain('forward', 'drop', []),
    '}',
  ];
}

/**
 * Bridge rules that tie the foothold's address to its port on the way to the service address, so
 * that the rules above may trust it. They admit by list: a tagged frame would slip past a deny.
 */
export function footholdPortRules(
  address: string,
  footholdPort: string,
  servicePort: string,
): string[] {
  const toService = `oifname "${servicePort}"`;
  return [
    `${toService} ether type arp accept`,
    `${toService} iifname "${footholdPort}" ether type ip ip saddr { ${address}, 0.0.0.0 } accept`,
    `${toService} iifname != "${footholdPort}" ether type ip ip saddr != ${address} accept`,
    `${toService} drop`,
  ];
}

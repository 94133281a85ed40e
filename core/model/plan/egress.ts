import type { EgressEntry } from '../../base/service.ts';
import { chain, serviceMatch } from './firewall.ts';
import {
  METADATA_BLOCKS,
  namesOneAddress,
  namesPrivate,
  PRIVATE_BLOCKS,
} from './private-addresses.ts';
import type { Plan, PlanNetwork } from './types.ts';

/** The device on which a service namespace meets its segment. Any other leads to the uplink. */
export const SEGMENT_DEVICE = 'seg0';

/** The set that is filled with the addresses of the engine's host before anything is forwarded. */
export const ENGINE_HOST_SET = 'engine_host';
export const ANYWHERE: EgressEntry = { cidr: '0.0.0.0/0', service: null };

/** The name servers that guests are given. The definition names them, wherever they are. */
export function declaredResolvers({ guests }: Plan): string[] {
  return [...new Set(guests.flatMap(({ resolvers }) => resolvers))];
}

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

function verdictFor(entry: EgressEntry): string {
  if (namesOneAddress(entry)) return 'accept';
  return namesPrivate(entry) ? 'jump named_block' : 'jump unnamed';
}

function admit(source: string, entries: EgressEntry[]): string[] {
  return entries.map((entry) =>
    [
      source,
      `ip daddr ${entry.cidr}`,
      entry.service && serviceMatch(entry.service),
      verdictFor(entry),
    ]
      .filter(Boolean)
      .join(' '),
  );
}

/** Chains that accept, or return so that a later entry may still name the address. */
function guards(plan: Plan, { mode }: PlanNetwork): string[] {
  const resolvers = declaredResolvers(plan).map(
    (address) => `ip daddr ${address} meta l4proto { tcp, udp } th dport 53 accept`,
  );
  // The hosts that a routed network talks to are private ones that were told to route back.
  const blocks = mode === 'routed' ? METADATA_BLOCKS : [...METADATA_BLOCKS, ...PRIVATE_BLOCKS];
  const guard = (name: string, excluded: string[]): string[] => [
    `  chain ${name} {`,
    ...[...resolvers, ...excluded.map((to) => `ip daddr ${to} return`), 'accept'].map(
      (rule) => `    ${rule}`,
    ),
    '  }',
  ];
  return [
    `  set ${ENGINE_HOST_SET} { type ipv4_addr; }`,
    ...guard('named_block', [`@${ENGINE_HOST_SET}`]),
    ...guard('unnamed', [`@${ENGINE_HOST_SET}`, ...blocks]),
  ];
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
      ? [...admit(fromFoothold, [ANYWHERE]), `${fromFoothold} drop`]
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
      ? [...admit(outward, [ANYWHERE]), `${inward} accept`]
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
    ...(network.mode === 'isolated' ? [] : guards(plan, network)),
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

import { contains, formatCidr, formatIp, parseIp, type Subnet } from '../../../base/ipv4.ts';
import { type Loc, quote } from '../diagnostics.ts';
import { osOf } from '../guests.ts';
import type { CheckContext } from './context.ts';

export const MAC = /^[0-9a-f]{2}(:[0-9a-f]{2}){5}$/i;

function isUsable(context: CheckContext, loc: Loc, address: number, subnet: Subnet): boolean {
  const reserved = subnet.prefixLength < 31 && [subnet.first, subnet.last].includes(address);
  if (contains(subnet, address) && !reserved) return true;
  const [ip, cidr] = [formatIp(address), formatCidr(subnet)];
  const hint = `Choose an address inside ${cidr}, or leave it out to have one allocated.`;
  if (reserved) {
    const kind = address === subnet.first ? 'network' : 'broadcast';
    context.error('reserved-ip', loc, `${ip} is the ${kind} address of ${cidr}.`, hint);
  } else context.error('ip-outside-subnet', loc, `${ip} is outside ${cidr}.`, hint);
  return false;
}

export function checkAddresses(context: CheckContext): void {
  const { networksByName, subnets } = context;
  const holders = new Map<string, string>();
  const claim = (code: string, loc: Loc, address: string, scope: string, guest: string): void => {
    const holder = holders.get(`${scope} ${address}`);
    if (holder === undefined) holders.set(`${scope} ${address}`, guest);
    else {
      const hint = 'Choose another, or leave it out to have one allocated.';
      context.error(code, loc, `${address} already belongs to ${quote(holder)}.`, hint);
    }
  };

  context.range.networks.forEach(({ cidr }, index) => {
    if (cidr.includes(':')) context.refuseIpv6(['networks', index, 'cidr'], cidr);
  });

  for (const guest of context.guests) {
    const attached = new Set<string>();
    guest.interfaces.forEach(({ network, ip, mac }, index) => {
      const at = (key: string): Loc => [...guest.loc, 'interfaces', index, key];
      if (mac !== undefined && MAC.test(mac)) {
        claim('duplicate-mac', at('mac'), mac.toLowerCase(), '', guest.name);
      } else if (mac !== undefined) {
        const hint = 'Write six pairs of hex digits with colons, such as 52:54:00:ab:cd:ef.';
        context.error('mac-malformed', at('mac'), `${quote(mac)} is not a MAC address.`, hint);
      }
      if (
        !context.expectName('undeclared-network', at('network'), 'network', network, networksByName)
      ) {
        return;
      }
      if (attached.has(network)) {
        const message = `${quote(guest.name)} is attached to ${quote(network)} twice.`;
        context.error('duplicate-attachment', at('network'), message, 'Remove one interface.');
      }
      attached.add(network);
      if (networksByName.get(network)?.dhcp && guest.role === 'host' && osOf(guest) === 'windows') {
        const message = `${quote(guest.name)} runs Windows, so it keeps a static address.`;
        const hint = `Nothing breaks, but it takes no lease on ${quote(network)}.`;
        context.warn('windows-dhcp-static', at('network'), message, hint);
      }
      if (ip === undefined) return;
      const address = parseIp(ip);
      const subnet = subnets.get(network);
      if (address === undefined) context.refuseIpv6(at('ip'), ip);
      else if (subnet && isUsable(context, at('ip'), address, subnet)) {
        claim('duplicate-ip', at('ip'), ip, network, guest.name);
      }
    });
  }
}

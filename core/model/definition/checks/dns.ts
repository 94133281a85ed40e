import { contains, parseIp, subnetOf } from '../../../base/ipv4.ts';
import { type Loc, quote } from '../diagnostics.ts';
import { isAttached } from '../guests.ts';
import type { CheckContext } from './context.ts';

const UNANSWERABLE_BLOCKS = Object.entries({
  '0.0.0.0/8': 'reserved',
  '127.0.0.0/8': 'loopback',
  '192.0.2.0/24': 'documentation',
  '198.51.100.0/24': 'documentation',
  '203.0.113.0/24': 'documentation',
  '198.18.0.0/15': 'benchmark',
  '224.0.0.0/4': 'multicast',
  '240.0.0.0/4': 'reserved',
}).map(([cidr, kind]) => ({ subnet: subnetOf(cidr), kind }));

function checkZone(context: CheckContext, name: string | undefined, loc: Loc): void {
  if (name === undefined || !/\.local\.?$/i.test(name)) return;
  const message = `${quote(name)} is under .local, which many resolvers keep for multicast DNS.`;
  context.warn('dot-local-zone', loc, message, 'Prefer .internal or .test.');
}

function checkNameserver(context: CheckContext, ip: string, loc: Loc): void {
  const address = parseIp(ip);
  if (address === undefined) {
    context.refuseIpv6(loc, ip);
    return;
  }
  const block = UNANSWERABLE_BLOCKS.find(({ subnet }) => contains(subnet, address));
  if (!block || [...context.subnets.values()].some((subnet) => contains(subnet, address))) return;
  const message = `${ip} is a ${block.kind} address outside the range, so it will never answer.`;
  const hint = 'Name a resolver that exists, or remove it: each lookup would wait for it.';
  context.warn('dns-nameserver-unanswerable', loc, message, hint);
}

export function checkDns(context: CheckContext): void {
  const { range, guestsByName } = context;
  range.networks.forEach(({ name: network, dns }, position) => {
    const at = (...rest: Loc): Loc => ['networks', position, 'dns', ...rest];
    dns?.records?.forEach(({ name, ip }, index) => {
      checkZone(context, name, at('records', index, 'name'));
      if (ip?.includes(':')) context.refuseIpv6(at('records', index, 'ip'), ip);
      if (ip !== undefined || isAttached(guestsByName.get(name), network)) return;
      const message = `${quote(name)} has no "ip", and is not a guest on ${quote(network)}.`;
      context.error(
        'dns-record-unresolvable',
        at('records', index),
        message,
        'Give the record an "ip".',
      );
    });
    dns?.authoritative?.forEach((name, index) => {
      const loc = at('authoritative', index);
      if (!context.expectName('dns-undeclared-guest', loc, 'guest', name, guestsByName)) return;
      if (isAttached(guestsByName.get(name), network)) return;
      const message = `${quote(name)} is not attached to ${quote(network)}.`;
      const hint = 'Attach it, or list its address under "nameservers".';
      context.error('dns-unattached-guest', loc, message, hint);
    });
    dns?.nameservers?.forEach((ip, index) => {
      checkNameserver(context, ip, at('nameservers', index));
    });
    if (dns?.forwarder?.includes(':')) context.refuseIpv6(at('forwarder'), dns.forwarder);
  });
  range.hosts.forEach(({ fqdn }, index) => {
    checkZone(context, fqdn, ['hosts', index, 'fqdn']);
  });
}

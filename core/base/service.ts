import { formatCidr, parseCidr } from './ipv4.ts';

export type Service = { protocol: 'icmp' } | { protocol: 'tcp' | 'udp'; from: number; to: number };

/** A null `service` admits every protocol and port. */
export interface EgressEntry {
  cidr: string;
  service: Service | null;
}

export const HIGHEST_PORT = 65535;
export const SERVICE_HINT = 'Write icmp, tcp/22, udp/53 or a range such as tcp/8000-8100.';

/** Reads `icmp`, `tcp/22` or `udp/5000-5100`. Anything else is undefined. */
export function parseService(text: string): Service | undefined {
  if (text === 'icmp') return { protocol: 'icmp' };
  const match = /^(tcp|udp)\/(\d{1,5})(?:-(\d{1,5}))?$/.exec(text);
  if (!match) return undefined;
  const from = Number(match[2]);
  const to = Number(match[3] ?? from);
  if (from < 1 || from > to || to > HIGHEST_PORT) return undefined;
  return { protocol: match[1] === 'tcp' ? 'tcp' : 'udp', from, to };
}

export function formatService(service: Service): string {
  if (service.protocol === 'icmp') return 'icmp';
  const { protocol, from, to } = service;
  return from === to ? `${protocol}/${from}` : `${protocol}/${from}-${to}`;
}

/** Whether every port of `inner` is one of `outer`. */
export function includesService(outer: Service, inner: Service): boolean {
  if (outer.protocol !== inner.protocol) return false;
  if (outer.protocol === 'icmp' || inner.protocol === 'icmp') return true;
  return outer.from <= inner.from && inner.to <= outer.to;
}

/** Reads `CIDR` or `CIDR:service`. */
export function parseEgressEntry(text: string): EgressEntry | undefined {
  const [destination = '', serviceText, extra] = text.split(':');
  const subnet = parseCidr(destination);
  const service = serviceText === undefined ? null : parseService(serviceText);
  if (!subnet || service === undefined || extra !== undefined) return undefined;
  return { cidr: formatCidr(subnet), service };
}

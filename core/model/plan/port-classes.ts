import type { Service } from '../../base/service.ts';
import { formatService, HIGHEST_PORT } from '../../base/service.ts';
import type { Plan } from './types.ts';

export const EVERY_SERVICE: Service[] = [
  { protocol: 'icmp' },
  { protocol: 'tcp', from: 1, to: HIGHEST_PORT },
  { protocol: 'udp', from: 1, to: HIGHEST_PORT },
];

/** Cuts a port range wherever one of the `listed` begins or ends, so no rule divides a piece. */
export function splitService(service: Service, listed: Service[]): Service[] {
  if (service.protocol === 'icmp') return [service];
  const { protocol, from, to } = service;
  const cuts = listed
    .flatMap((other) => (other.protocol === protocol ? [other.from, other.to + 1] : []))
    .filter((port) => from < port && port <= to);
  const starts = [...new Set([from, ...cuts])].sort((one, other) => one - other);
  return starts.map((start, at) => ({ protocol, from: start, to: (starts[at + 1] ?? to + 1) - 1 }));
}

const UNLISTED_PORT = 9999;

/**
 * Single services that between them try every rule: icmp, both ends of each port range and the
 * ports just outside, and a tcp and a udp port that no rule lists.
 */
export function interestingServices(plan: Plan): Service[] {
  const listed = plan.guests.flatMap(({ acl }) => acl.flatMap(({ services }) => services));
  const services: Service[] = [{ protocol: 'icmp' }];
  for (const protocol of ['tcp', 'udp'] as const) {
    const distinct = new Map(
      listed.flatMap((one) => (one.protocol === protocol ? [[formatService(one), one]] : [])),
    );
    const ranges = [...distinct.values()];
    const ports = ranges.flatMap(({ from, to }) => [from - 1, from, to, to + 1]);
    const isListed = ranges.some(({ from, to }) => from <= UNLISTED_PORT && UNLISTED_PORT <= to);
    if (!isListed) ports.push(UNLISTED_PORT);
    for (const port of [...new Set(ports)].sort((one, other) => one - other)) {
      if (port >= 1 && port <= HIGHEST_PORT) services.push({ protocol, from: port, to: port });
    }
  }
  return services;
}

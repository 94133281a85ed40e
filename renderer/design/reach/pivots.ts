import type { Host, Range } from '../../../core/definition/schema.ts';
import { formatService, includesService } from '../../../core/plan/service.ts';
import type { Plan } from '../../../core/plan/types.ts';
import { type Access, reachTableOf } from './reach-table.ts';

export interface PivotHop {
  from: string;
  to: string;
  /** Such as `tcp/22`. */
  service: string;
  /** The declared service's name, and the weakness seeded in it. */
  note: string;
}

export interface PivotPath {
  target: string;
  /** The paths of its sensitive files. */
  data: string[];
  /** Undefined when nothing leads there; empty when it is the foothold itself. */
  hops: PivotHop[] | undefined;
}

type WayIn = Pick<PivotHop, 'service' | 'note'>;

/** A declared service that can be reached, by preference one with a seeded vulnerability. */
function declaredWayIn(host: Host, { allowed }: Access): WayIn | undefined {
  const ways = host.services.flatMap(({ name, port }) => {
    const open = (['tcp', 'udp'] as const)
      .map((protocol) => ({ protocol, from: port ?? 0, to: port ?? 0 }))
      .find((wanted) => allowed.some(({ service }) => includesService(service, wanted)));
    const weakness = host.vulnerabilities.find(({ service }) => service === name)?.id;
    return open
      ? [{ service: formatService(open), note: weakness ? `${name}, ${weakness}` : name, weakness }]
      : [];
  });
  const way = ways.find(({ weakness }) => weakness) ?? ways[0];
  return way && { service: way.service, note: way.note };
}

function anyWayIn(_: Host, { allowed, summary }: Access): WayIn | undefined {
  const hasPort = allowed.some(({ service }) => service.protocol !== 'icmp');
  return hasPort ? { service: summary, note: '' } : undefined;
}

/**
 * The shortest way from the foothold to each host with sensitive data, or to every host if none has
 * any. A hop lands on a declared service; in a range that declares none, on any open port.
 */
export function pivotPaths(range: Range, plan: Plan): PivotPath[] {
  const table = reachTableOf(plan);
  const wayIn = range.hosts.some(({ services }) => services.length > 0) ? declaredWayIn : anyWayIn;
  const foothold = plan.foothold.guest;
  const paths = new Map<string, PivotHop[]>([[foothold, []]]);
  const waiting = new Set(range.hosts.filter(({ name }) => name !== foothold));
  const groupOf = new Map(table.groups.flatMap((group) => group.map((name) => [name, group])));
  const tried = new Set<unknown>();
  for (const [from, path] of paths) {
    if (tried.has(groupOf.get(from))) continue;
    tried.add(groupOf.get(from));
    for (const host of waiting) {
      const way = wayIn(host, table.between(from, host.name));
      if (!way) continue;
      paths.set(host.name, [...path, { from, to: host.name, ...way }]);
      waiting.delete(host);
    }
  }
  const all = range.hosts.map(({ name, data }) => ({
    target: name,
    data: data.filter(({ sensitive }) => sensitive).map(({ path }) => path),
    hops: paths.get(name),
  }));
  const prizes = all.filter(({ data }) => data.length > 0);
  return prizes.length > 0 ? prizes : all.filter(({ target }) => target !== foothold);
}

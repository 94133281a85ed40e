import { formatService, includesService } from '../../../core/base/service.ts';
import type { Host, Range } from '../../../core/model/definition/schema.ts';
import type { Plan } from '../../../core/model/plan/types.ts';
import { type Access, reachTableOf } from './reach-table.ts';

interface PivotHop {
  from: string;
  to: string;
  /** Such as `tcp/22`. */
  service: string;
  /** The declared service's name, and the weakness seeded in it. */
  note: string;
}

export interface PivotPath {
  id: string;
  target: string;
  /** The paths of its sensitive files. */
  data: string[];
  /** Undefined when nothing leads there; empty when it is the foothold itself. */
  hops: PivotHop[] | undefined;
}

export const MOST_TARGETS = 100;
const MOST_DETOURS = 3;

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

  const weakHosts = range.hosts.filter(
    ({ name, vulnerabilities, misconfigurations }) =>
      name !== foothold && vulnerabilities.length + misconfigurations.length > 0,
  );
  /** The shortest way may lack a secret that lies on a weak host, so ways over those are listed too. */
  const detoursTo = (target: Host): PivotHop[][] =>
    weakHosts.flatMap(({ name: from }) => {
      const path = paths.get(from);
      if (!path || path.some(({ to }) => to === target.name)) return [];
      if (paths.get(target.name)?.at(-1)?.from === from) return [];
      const way = wayIn(target, table.between(from, target.name));
      return way ? [[...path, { from, to: target.name, ...way }]] : [];
    });
  const hostsWithData = range.hosts.filter(({ data }) => data.some(({ sensitive }) => sensitive));
  const targets =
    hostsWithData.length > 0 ? hostsWithData : range.hosts.filter(({ name }) => name !== foothold);
  return targets.slice(0, MOST_TARGETS).flatMap((host) => {
    const data = host.data.filter(({ sensitive }) => sensitive).map(({ path }) => path);
    const detours =
      data.length > 0 && host.name !== foothold
        ? detoursTo(host).sort((a, b) => a.length - b.length)
        : [];
    const ways = [paths.get(host.name), ...detours.slice(0, MOST_DETOURS)];
    return ways.map((hops, index) => ({
      id: `${host.name} ${index}`,
      target: host.name,
      data,
      hops,
    }));
  });
}

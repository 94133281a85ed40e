import { type Finding, quote } from '../definition/diagnostics.ts';
import type { Range } from '../definition/schema.ts';
import { reach } from '../plan/reach.ts';
import type { Plan } from '../plan/types.ts';

function idleRules({ routers }: Range, plan: Plan): Finding[] {
  const homes = new Map(plan.networks.map(({ name }) => [name, name]));
  for (const { name, interfaces } of plan.guests) {
    const [first, other] = interfaces;
    if (first && !other) homes.set(name, first.network);
  }
  return routers.flatMap(({ acl }, router) =>
    acl.flatMap(({ from, to }, rule): Finding | [] => {
      const home = homes.get(from);
      if (home === undefined || home !== homes.get(to)) return [];
      return {
        code: 'acl-never-applies',
        severity: 'warning',
        loc: ['routers', router, 'acl', rule],
        message: `${quote(from)} and ${quote(to)} share ${quote(home)}, so nothing between them is filtered.`,
        hint: 'Put them on different segments, or remove the rule.',
      };
    }),
  );
}

const MOST_TRACED = 100;
const ROUTING_FAULTS = new Set(['asymmetric-route', 'no-route', 'dead-end', 'loop']);

function unroutedRules({ routers }: Range, plan: Plan): Finding[] {
  const guests = new Set(plan.guests.map(({ name }) => name));
  const rules = routers
    .flatMap(({ acl }, router) =>
      acl.map((rule, at) => ({ ...rule, loc: ['routers', router, 'acl', at] })),
    )
    .filter(({ from, to }) => guests.has(from) && guests.has(to));
  return rules
    .slice(0, MOST_TRACED)
    .flatMap(({ from, to, allow: [service] = [], loc }): Finding | [] => {
      const flow = service && reach(plan, from, to, service);
      if (!flow || flow.allowed || !ROUTING_FAULTS.has(flow.reason)) return [];
      return {
        code: 'acl-never-routed',
        severity: 'warning',
        loc,
        message: `${quote(from)} cannot use this rule to reach ${quote(to)}: ${flow.explanation}.`,
        hint: 'Change the routes or a gateway, so that requests and replies pass the same routers.',
      };
    });
}

function blockedResolvers({ networks }: Range, plan: Plan): Finding[] {
  return networks.flatMap(({ name, dns }, network) =>
    (dns?.nameservers ?? []).slice(0, 3).flatMap((address, index): Finding | [] => {
      const server = plan.guests.find(({ interfaces }) =>
        interfaces.some(({ ip }) => ip === address),
      );
      const client = plan.guests.find(
        ({ role, interfaces }) =>
          role !== 'router' && interfaces.some((one) => one.network === name),
      );
      const lookup =
        server && client && server !== client && reach(plan, client.name, server.name, 'udp/53');
      if (!lookup || lookup.allowed) return [];
      return {
        code: 'dns-nameserver-blocked',
        severity: 'warning',
        loc: ['networks', network, 'dns', 'nameservers', index],
        message: `${quote(lookup.from)} cannot reach its resolver ${quote(lookup.to)}.`,
        hint: `Draw a rule from ${name} to ${lookup.to} that allows udp/53.`,
      };
    }),
  );
}

/** What is valid but cannot work as written, as happens when a guest has moved. */
export function networkWarnings(range: Range, plan: Plan): Finding[] {
  return [
    ...idleRules(range, plan),
    ...unroutedRules(range, plan),
    ...blockedResolvers(range, plan),
  ];
}

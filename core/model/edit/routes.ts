/** Which routers a packet passes, and the routes that they lack for it. */

import { covers, parseCidr } from '../../base/ipv4.ts';
import { addressBookOf, addressesOf, addressOf } from './address-book.ts';
import { assignment, type Change, listAt } from './change.ts';
import { nodeNamed, type Outline, type OutlineGuest, routersOn, textAt } from './outline.ts';

/** A router, and the segment over which it is reached. */
interface Step {
  router: OutlineGuest;
  over: string;
}

interface MissingRoute {
  router: OutlineGuest;
  to: string;
  next: Step;
}

export interface Way {
  routers: string[];
  missing: MissingRoute[];
}

export function networksOf(outline: Outline, name: string): string[] {
  const node = nodeNamed(outline, name);
  return node.role === 'network' ? [name] : node.interfaces.map(({ network }) => network);
}

function shortestWay(
  outline: Outline,
  from: string,
  to: string,
): { steps: Step[]; end: string } | undefined {
  const goals = new Set(networksOf(outline, to));
  const ways = new Map(networksOf(outline, from).map((network) => [network, [] as Step[]]));
  for (const [over, steps] of ways) {
    if (goals.has(over)) return { steps, end: over };
    for (const router of routersOn(outline, over)) {
      for (const { network } of router.interfaces)
        if (!ways.has(network)) ways.set(network, [...steps, { router, over }]);
    }
  }
  return undefined;
}

/** The routers on a shortest way between two nodes: none if they share a segment. */
export function routersBetween(outline: Outline, from: string, to: string): string[] | undefined {
  return shortestWay(outline, from, to)?.steps.map(({ router }) => router.name);
}

/** Where a router's own routes send a segment's packets. Undefined unless that is another router. */
function routedTo(outline: Outline, router: OutlineGuest, cidr: string): OutlineGuest | undefined {
  const subnet = parseCidr(cidr);
  const [route] = listAt(outline.data, [...router.loc, 'routes'])
    .flatMap((written) => {
      const to = parseCidr(textAt(written, ['to']) ?? '');
      return to && subnet && covers(to, subnet) ? { to, via: textAt(written, ['via']) } : [];
    })
    .sort((a, b) => b.to.prefixLength - a.to.prefixLength);
  return outline.guests.find(
    ({ role, name }) => role === 'router' && addressesOf(outline, name).includes(route?.via ?? ''),
  );
}

/** Follows the routes that there are, and the shortest way where there are none. */
export function wayFromRouter(outline: Outline, start: OutlineGuest, to: string): Way {
  const way: Way = { routers: [], missing: [] };
  let router: OutlineGuest | undefined = start;
  while (router && !way.routers.includes(router.name)) {
    way.routers.push(router.name);
    const rest = shortestWay(outline, router.name, to);
    const next: Step | undefined = rest?.steps[0];
    const cidr = addressBookOf(outline).subnets.get(rest?.end ?? '');
    if (!next || !cidr) break;
    const routed = routedTo(outline, router, cidr);
    if (!routed) way.missing.push({ router, to: cidr, next });
    router = routed ?? next.router;
  }
  return way;
}

/** A guest sends everything to its segment's gateway, even where another router is nearer. */
export function wayBetween(outline: Outline, from: string, to: string): Way {
  const [first] = shortestWay(outline, from, to)?.steps ?? [];
  if (!first) return { routers: [], missing: [] };
  const sender = nodeNamed(outline, from);
  if (sender.role === 'router') return wayFromRouter(outline, sender, to);
  const named = textAt(outline.data, [...(outline.nodes.get(first.over)?.loc ?? []), 'gateway']);
  const gateway = routersOn(outline, first.over).find(({ name }) => name === named);
  return wayFromRouter(outline, gateway ?? first.router, to);
}

/** An address that is written down elsewhere must not be left to the planner, which may give another. */
export function pinAddress(outline: Outline, guest: OutlineGuest, network: string): Change[] {
  const loose = guest.interfaces.find((one) => one.network === network && one.ip === undefined);
  return loose ? [assignment([...loose.loc, 'ip'], addressOf(outline, guest.name, network))] : [];
}

export function addingRoutes(outline: Outline, ways: readonly Way[]): Change[] {
  const missing = ways.flatMap((way) => way.missing);
  const once = new Map(missing.map((route) => [`${route.router.name} ${route.to}`, route]));
  return [...once.values()].flatMap(({ router, to, next }): Change[] => {
    const via = addressOf(outline, next.router.name, next.over);
    if (!via) return [];
    const route: Change = { op: 'insert', loc: [...router.loc, 'routes'], values: [{ to, via }] };
    return [route, ...pinAddress(outline, next.router, next.over)];
  });
}

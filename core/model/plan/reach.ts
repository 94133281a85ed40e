import { StudioError } from '../../base/errors.ts';
import { contains, ipOf, subnetOf } from '../../base/ipv4.ts';
import type { Service } from '../../base/service.ts';
import { formatService, includesService, parseService, SERVICE_HINT } from '../../base/service.ts';
import { closestName } from '../definition/closest-name.ts';
import { quote } from '../definition/diagnostics.ts';
import { formatRule } from './acl.ts';
import { Forwarding, type Hop, type Path, type RoutingFault } from './path.ts';
import { EVERY_SERVICE, splitService } from './port-classes.ts';
import type { AclMatch, Plan, PlanAclRule, PlanGuest, PlanInterface } from './types.ts';

interface DecidingRule {
  router: string;
  /** Its place in the router's `acl`, from 0. Null for the default drop. */
  index: number | null;
  text: string;
}

export interface Reach {
  allowed: boolean;
  from: string;
  to: string;
  service: Service;
  /** The address of `to` that works, or else the one that got furthest. */
  address: string;
  /** The address that `from` sends from. Null when it has no route. */
  source: string | null;
  reason: 'direct' | 'unfiltered' | 'rule' | 'default-drop' | 'asymmetric-route' | RoutingFault;
  /** Which way the packet was going when that was decided. */
  direction: 'request' | 'reply';
  /** The rule that dropped it, or the last that passed it. Null when no rule decided. */
  rule: DecidingRule | null;
  explanation: string;
  /** As far as the request got, and as far as the reply did. */
  hops: Hop[];
  reply_hops: Hop[];
}

/** A router that never saw a UDP request takes its reply for a new flow to the client's port. */
const UDP_CLIENT_PORT = 49152;
const UDP_REPLY: Service = { protocol: 'udp', from: UDP_CLIENT_PORT, to: UDP_CLIENT_PORT };

/** A filtering router on a path, with those of its rules that match the packet's two ends. */
interface Filter {
  router: string;
  position: number;
  rules: { index: number; rule: PlanAclRule }[];
}

/** All that does not depend on the service, for one address of the target. */
interface RoundTrip {
  request: Path;
  filters: Filter[];
  reply: Path | undefined;
  /** Filters on the way back that did not see the request. */
  strangers: Filter[];
}

type Verdict = Omit<Reach, 'from' | 'to' | 'service'>;

const forwardings = new WeakMap<Plan, Forwarding>();

function matches(match: AclMatch, attachment: PlanInterface, address: string): boolean {
  if ('device' in match) return match.device === attachment.device;
  return match.cidrs.some((cidr) => contains(subnetOf(cidr), ipOf(address)));
}

/** Only a hop that is both entered and left forwards, so a router never filters its own traffic. */
function filtersOn({ hops, source, destination }: Path, forwarding: Forwarding): Filter[] {
  return hops.flatMap(({ guest: router, in: entered, out: left }, position) => {
    const acl = forwarding.guests.get(router)?.acl ?? [];
    if (!entered || !left || !source || acl.length === 0) return [];
    const rules = acl.flatMap((rule, index) =>
      matches(rule.source, entered, source) && matches(rule.destination, left, destination)
        ? { index, rule }
        : [],
    );
    return { router, position, rules };
  });
}

function guestNamed({ guests }: Forwarding, name: string): PlanGuest {
  const guest = guests.get(name);
  if (guest) return guest;
  const closest = closestName(name, guests.keys());
  const names = [...guests.keys()].slice(0, 20).join(', ');
  const hint = closest ? `Did you mean ${quote(closest)}?` : `Use one of: ${names}.`;
  throw new StudioError('unknown-guest', `The range has no guest ${quote(name)}.`, hint);
}

function roundTrips(plan: Plan, from: string, to: string): RoundTrip[] {
  const forwarding = forwardings.get(plan) ?? new Forwarding(plan);
  forwardings.set(plan, forwarding);
  const [sender, target] = [guestNamed(forwarding, from), guestNamed(forwarding, to)];
  const trips = target.interfaces.map(({ ip }): RoundTrip => {
    const request = forwarding.trace(sender, target, ip);
    const filters = filtersOn(request, forwarding);
    if (request.fault || !request.source)
      return { request, filters, reply: undefined, strangers: [] };
    const reply = forwarding.trace(target, sender, request.source, ip);
    const strangers = filtersOn(reply, forwarding).filter(
      ({ router }) => !filters.some((filter) => filter.router === router),
    );
    return { request, filters, reply, strangers };
  });
  return trips.sort((one, other) => one.request.hops.length - other.request.hops.length);
}

function decide(
  { router, rules }: Filter,
  service: Service,
): { passes: boolean; rule: DecidingRule } {
  const first = rules.find(({ rule }) =>
    rule.services.some((one) => includesService(one, service)),
  );
  if (!first) return { passes: false, rule: { router, index: null, text: 'default drop' } };
  const rule = { router, index: first.index, text: formatRule(first.rule) };
  return { passes: first.rule.action === 'allow', rule };
}

function cite({ router, index, text }: DecidingRule): string {
  return index === null
    ? `no rule of ${router} matches, so it is dropped`
    : `${router} acl[${index}]: ${text}`;
}

function verdictOf({ request, filters, reply, strangers }: RoundTrip, service: Service): Verdict {
  const ends = { address: request.destination, source: request.source };
  const outward = {
    allowed: false,
    ...ends,
    direction: 'request' as const,
    rule: null,
    hops: request.hops,
    reply_hops: [],
  };
  let passedBy: DecidingRule | null = null;
  for (const filter of filters) {
    const { passes, rule } = decide(filter, service);
    passedBy = rule;
    if (passes) continue;
    const reason = rule.index === null ? 'default-drop' : 'rule';
    const hops = request.hops.slice(0, filter.position + 1);
    return { ...outward, reason, rule, explanation: cite(rule), hops };
  }
  if (!reply) return { ...outward, ...(request.fault as NonNullable<Path['fault']>) };

  const back = { ...outward, direction: 'reply' as const, reply_hops: reply.hops };
  for (const filter of strangers) {
    const decided = service.protocol === 'udp' ? decide(filter, UDP_REPLY) : undefined;
    if (decided?.passes) continue;
    return {
      ...back,
      reason: 'asymmetric-route',
      rule: decided?.rule ?? null,
      explanation: `the reply returns through ${filter.router}, which never saw the request and drops it`,
      reply_hops: reply.hops.slice(0, filter.position + 1),
    };
  }
  if (reply.fault) {
    const { reason, explanation } = reply.fault;
    return { ...back, reason, explanation: `the reply is lost: ${explanation}` };
  }

  const arrived = { ...outward, allowed: true, reply_hops: reply.hops };
  if (passedBy) return { ...arrived, reason: 'rule', rule: passedBy, explanation: cite(passedBy) };
  if (request.hops.length > 2) {
    return { ...arrived, reason: 'unfiltered', explanation: 'no router on the way has an acl' };
  }
  const network = request.hops[0]?.out?.network;
  const explanation = network ? `both are on ${network}` : 'it is the same guest';
  return { ...arrived, reason: 'direct', explanation };
}

/** A guest is reachable if any of its addresses is. Failing that, the nearest miss explains most. */
function best(trips: RoundTrip[], service: Service): Verdict {
  const progress = ({ allowed, direction, rule }: Verdict): number =>
    Number(allowed) * 4 +
    Number(!allowed && direction === 'reply') * 2 +
    Number(!allowed && !!rule);
  return trips
    .map((trip) => verdictOf(trip, service))
    .reduce((one, other) => (progress(other) > progress(one) ? other : one));
}

function reachOfPieces(plan: Plan, from: string, to: string, services: Service[]): Reach[] {
  const trips = roundTrips(plan, from, to);
  const listed = trips.flatMap(({ filters }) =>
    filters.flatMap(({ rules }) => rules.flatMap(({ rule }) => rule.services)),
  );
  return services
    .flatMap((service) => splitService(service, listed))
    .map((service) => ({ from, to, service, ...best(trips, service) }));
}

/**
 * Whether `from` can open `service` on `to` and hear back, from the plan alone. A port range is
 * allowed only if all of it is; when it is not, `service` in the answer is the first part refused.
 */
export function reach(plan: Plan, from: string, to: string, service: Service | string): Reach {
  const wanted = typeof service === 'string' ? parseService(service) : service;
  if (!wanted) {
    throw new StudioError(
      'invalid-service',
      `${quote(String(service))} is not a service.`,
      SERVICE_HINT,
    );
  }
  const pieces = reachOfPieces(plan, from, to, [wanted]);
  return pieces.find(({ allowed }) => !allowed) ?? { ...(pieces[0] as Reach), service: wanted };
}

/** Everything `from` can open on `to`: icmp, then tcp and udp ranges, each with its deciding rule. */
export function reachableServices(plan: Plan, from: string, to: string): Reach[] {
  const ranges: Reach[] = [];
  for (const piece of reachOfPieces(plan, from, to, EVERY_SERVICE)) {
    if (!piece.allowed) continue;
    const last = ranges.at(-1);
    const { service } = piece;
    const continues =
      service.protocol !== 'icmp' &&
      last?.service.protocol === service.protocol &&
      last.service.to + 1 === service.from &&
      last.address === piece.address &&
      last.explanation === piece.explanation;
    if (continues && last.service.protocol !== 'icmp')
      last.service = { ...last.service, to: service.to };
    else ranges.push(piece);
  }
  return ranges;
}

/** What `reachableServices` gave, in a few words: `everything`, `nothing`, or `icmp, tcp/22`. */
export function summarizeServices(allowed: Reach[]): string {
  const listed = allowed.map(({ service }) => formatService(service)).join(', ');
  return listed === EVERY_SERVICE.map(formatService).join(', ')
    ? 'everything'
    : listed || 'nothing';
}

/** What `from` can open on `to`, and the answers that decide it: with nothing open, that for a ping. */
export function accessBetween(
  plan: Plan,
  from: string,
  to: string,
): { allowed: Reach[]; summary: string; deciding: Reach[] } {
  const allowed = reachableServices(plan, from, to);
  const deciding = allowed.length > 0 ? allowed : [reach(plan, from, to, 'icmp')];
  return { allowed, summary: summarizeServices(allowed), deciding };
}

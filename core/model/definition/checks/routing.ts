import {
  contains,
  covers,
  formatCidr,
  parseCidr,
  parseIp,
  type Subnet,
} from '../../../base/ipv4.ts';
import { type Loc, quote } from '../diagnostics.ts';
import { isIpv6 } from '../fields.ts';
import { footholdOf } from '../guests.ts';
import type { Router } from '../schema.ts';
import type { CheckContext } from './context.ts';

export function checkGateways(context: CheckContext): void {
  context.range.networks.forEach(({ name, gateway, egress }, index) => {
    const loc = ['networks', index];
    const routers = [...(context.routersOn.get(name) ?? [])];
    const choose = `Set "gateway" to one of ${routers.slice(0, 8).join(', ')}.`;
    if (gateway !== undefined && !routers.includes(gateway)) {
      const message = `${quote(gateway)} is not a router attached to ${quote(name)}.`;
      const hint = routers.length > 0 ? choose : 'Attach a router, or remove "gateway".';
      const misspelt = { name: gateway, among: routers };
      context.error('undeclared-gateway', [...loc, 'gateway'], message, hint, misspelt);
    } else if (gateway === undefined && routers.length > 1) {
      const message = `${quote(name)} has ${routers.length} routers and names none as its gateway.`;
      context.error('ambiguous-gateway', loc, message, choose);
    }
    if (egress && routers.length > 0) {
      const message = `${quote(name)} has a router, so its guests would never use "egress".`;
      const hint = 'Give the guests that need a way out a nat network with no router.';
      context.error('egress-with-router-not-realized', [...loc, 'egress'], message, hint);
    }
  });
}

function checkRoutes(context: CheckContext, router: Router, loc: Loc): void {
  const subnets = router.interfaces.flatMap(({ network }) => context.subnets.get(network) ?? []);
  const destinations = new Set(subnets.map(formatCidr));
  router.routes.forEach(({ to, via }, index) => {
    const at = [...loc, 'routes', index];
    if (destinations.has(to)) {
      const message = `${to} is attached or routed already, so this route is never used.`;
      context.warn('route-shadowed', [...at, 'to'], message, 'Remove it, or narrow its subnet.');
    }
    destinations.add(to);
    const nextHop = parseIp(via);
    if (!parseCidr(to)) context.refuseIpv6([...at, 'to'], to);
    if (nextHop === undefined) context.refuseIpv6([...at, 'via'], via);
    else if (!subnets.some((subnet) => contains(subnet, nextHop))) {
      const message = `${via} is on none of the networks of ${quote(router.name)}.`;
      const hint = "Use the neighbouring router's address on a network that the two share.";
      context.error('unreachable-route', [...at, 'via'], message, hint);
    }
  });
}

function checkAcl(context: CheckContext, router: Router, loc: Loc, names: string[]): void {
  const attached = new Set(router.interfaces.map(({ network }) => network));
  const routed = router.routes.flatMap(({ to }): Subnet | [] => parseCidr(to) ?? []);
  const isKnown = (network: string): boolean => {
    const subnet = context.subnets.get(network);
    return attached.has(network) || (!!subnet && routed.some((route) => covers(route, subnet)));
  };
  const checkEndpoint = (name: string, at: Loc): void => {
    const networks = context.networksByName.has(name)
      ? [name]
      : context.guestsByName.get(name)?.interfaces.map(({ network }) => network);
    if (networks) {
      if (networks.some(isKnown)) return;
      const message = `${quote(router.name)} is neither attached nor routed to ${quote(name)}.`;
      const hint = 'Give the router an interface there, or a route that covers it.';
      context.error('acl-unattached-network', at, message, hint);
    } else if (isIpv6(name)) context.refuseIpv6(at, name);
    else if (!parseCidr(name)) {
      const message = `${quote(name)} is not a network, a guest or a subnet.`;
      const hint =
        'Name a declared one, or write a subnet with zero host bits (0.0.0.0/0 for any).';
      context.error('acl-endpoint-unknown', at, message, hint, { name, among: names });
    }
  };
  router.acl.forEach(({ from, to }, index) => {
    const at = [...loc, 'acl', index];
    checkEndpoint(from, [...at, 'from']);
    checkEndpoint(to, [...at, 'to']);
    if (from === to) {
      const message = `Traffic from ${quote(from)} to itself never crosses the router.`;
      context.error('acl-same-segment', at, message, 'Change one end, or remove the rule.');
    }
  });
}

export function checkRouters(context: CheckContext): void {
  const names = [...context.networksByName.keys(), ...context.guestsByName.keys()];
  context.range.routers.forEach((router, index) => {
    checkRoutes(context, router, ['routers', index]);
    checkAcl(context, router, ['routers', index], names);
  });
}

export function checkAttacker(context: CheckContext): void {
  const { range, networksByName } = context;
  const { host, egress } = range.attacker;
  if (host !== undefined) {
    const hosts = new Set(range.hosts.map(({ name }) => name));
    if (
      !context.expectName('undeclared-attacker-host', ['attacker', 'host'], 'host', host, hosts)
    ) {
      return;
    }
  }
  const interfaces = context.guestsByName.get(footholdOf(range))?.interfaces ?? [];
  const modes = interfaces.map(({ network }) => networksByName.get(network)?.mode);
  if (egress !== 'none' && modes.every((mode) => mode === 'isolated')) {
    const message = 'The attacker has egress, but every network of its foothold is isolated.';
    const hint = 'Attach the foothold to a nat network, or set "egress: none".';
    context.error('attacker-egress-requires-nat', ['attacker', 'egress'], message, hint);
  }
}

import type { Loc } from './diagnostics.ts';
import type { Attacker, Host, Interface, Range, Router } from './schema.ts';

/** Any machine of a range, with the place where it is declared. */
export type Guest = { name: string; interfaces: Interface[]; loc: Loc } & (
  | { role: 'host'; spec: Host }
  | { role: 'router'; spec: Router }
  | { role: 'attacker'; spec: Attacker }
);

/** Hosts, then routers, then the attack box if there is one. */
export function guestsOf({ hosts, routers, attacker }: Range): Guest[] {
  const common = (spec: Host | Router | Attacker, loc: Loc): Omit<Guest, 'role' | 'spec'> => ({
    name: spec.name,
    interfaces: spec.interfaces ?? [],
    loc,
  });
  const guests: Guest[] = [
    ...hosts.map((spec, at): Guest => ({ role: 'host', spec, ...common(spec, ['hosts', at]) })),
    ...routers.map(
      (spec, at): Guest => ({ role: 'router', spec, ...common(spec, ['routers', at]) }),
    ),
  ];
  if (attacker.host === undefined) {
    guests.push({ role: 'attacker', spec: attacker, ...common(attacker, ['attacker']) });
  }
  return guests;
}

export function footholdOf({ attacker }: Range): string {
  return attacker.host ?? attacker.name;
}

export function osOf(guest: Guest): 'linux' | 'windows' {
  return guest.role === 'attacker' ? 'linux' : (guest.spec.os?.type ?? 'linux');
}

export function isAttached(guest: Guest | undefined, network: string): boolean {
  return guest?.interfaces.some((attachment) => attachment.network === network) ?? false;
}

/** The names of the routers on each network that has any. */
export function routersByNetwork({ routers }: Range): Map<string, Set<string>> {
  const attached = new Map<string, Set<string>>();
  for (const { name, interfaces } of routers) {
    for (const { network } of interfaces) {
      attached.set(network, (attached.get(network) ?? new Set<string>()).add(name));
    }
  }
  return attached;
}

const CONTENT_KEYS = [
  'roles',
  'users',
  'services',
  'vulnerabilities',
  'misconfigurations',
  'data',
  'defense',
  'provisioning',
  'scheduled_activity',
] as const;

/** The keys with which a guest describes what is inside it. */
export function contentKeysOf({ spec }: Guest): string[] {
  return CONTENT_KEYS.filter((key) => {
    const value = (spec as Partial<Host>)[key];
    return Array.isArray(value) ? value.length > 0 : value !== undefined;
  });
}

export function needsBuild(guest: Guest): boolean {
  const built = ['provisioning', 'services', 'vulnerabilities', 'scheduled_activity'];
  return contentKeysOf(guest).some((key) => built.includes(key));
}

import type { Loc } from '../../../core/model/definition/diagnostics.ts';
import { valueAt } from '../../../core/model/definition/yaml-source.ts';
import { listAt } from '../../../core/model/edit/change.ts';
import { type Outline, routersOn, textAt } from '../../../core/model/edit/outline.ts';

export interface Suggestion {
  value: string;
  label?: string;
}

const COMMON_SERVICES = {
  icmp: 'ping',
  'tcp/22': 'ssh',
  'udp/53': 'dns',
  'tcp/80': 'http',
  'tcp/443': 'https',
  'tcp/445': 'smb',
  'tcp/3306': 'mysql',
  'tcp/3389': 'rdp',
  'tcp/5432': 'postgres',
};

const IMAGES = [
  'debian',
  'debian-server',
  'debian-samba',
  'attack',
  'ubuntu-noble',
  'ubuntu-jammy',
  'ubuntu-focal',
];
const MOST_DECLARED = 8;

const suggest = (values: string[]): Suggestion[] =>
  [...new Set(values)].map((value) => ({ value }));

/** Services for a rule: those declared at its destination, then the usual ones. */
export function suggestedServices({ guests, data }: Outline, destination: string): Suggestion[] {
  const declared = guests
    .filter(
      ({ name, interfaces }) =>
        name === destination || interfaces.some((i) => i.network === destination),
    )
    .flatMap(({ loc }) => listAt(data, [...loc, 'services']))
    .filter((service) => textAt(service, ['port']))
    .map((service) => [`tcp/${textAt(service, ['port'])}`, textAt(service, ['name'])] as const);
  const services = new Map([
    ...declared.slice(0, MOST_DECLARED),
    ...Object.entries(COMMON_SERVICES),
  ]);
  return [...services].map(([value, label]) => ({ value, label }));
}

function namesForContainer({ guests }: Outline, [, name, key]: Loc): string[] | undefined {
  if (key === 'network_of' || key === 'depends_on')
    return guests.map((guest) => guest.name).filter((other) => other !== name);
  const { interfaces = [] } = guests.find((guest) => guest.name === name) ?? {};
  return key === 'interface_names' ? interfaces.map(({ network }) => network) : undefined;
}

/** The names that a key may take, where it refers to something declared in the range. */
export function namesFor(outline: Outline, loc: Loc): string[] | undefined {
  const { data, networks, guests } = outline;
  const names = (nodes: readonly { name: string }[]): string[] => nodes.map(({ name }) => name);
  const namesAt = (list: Loc): string[] =>
    listAt(data, list).flatMap((item) => textAt(item, ['name']) ?? []);
  const owner = loc.slice(0, 2);
  if (loc[0] === 'containers') return namesForContainer(outline, loc);
  const keys = loc.filter((key) => typeof key === 'string');
  switch (keys.slice(-2).join('.')) {
    case 'interfaces.network':
    case 'goals.segment':
    case 'goals.beacon_segment':
      return names(networks);
    case 'networks.gateway':
      return names(routersOn(outline, textAt(data, [...owner, 'name']) ?? ''));
    case 'attacker.host':
    case 'domains.dc':
      return names(guests.filter(({ role }) => role === 'host'));
    case 'telemetry.source':
    case 'telemetry.sink':
    case 'dns.authoritative':
      return names(guests);
    case 'vulnerabilities.service':
      return namesAt([...owner, 'services']);
    case 'domains.parent':
      return namesAt(['active_directory', 'domains']);
    case 'goals.host':
      return names(guests.filter(({ role }) => role !== 'attacker'));
    case 'goals.variable':
      return Object.keys(valueAt(data, ['variables']) ?? {});
    case 'goals.collector':
      return listAt(data, ['defense', 'telemetry']).flatMap((flow) =>
        ['collector', 'sink'].flatMap((key) => textAt(flow, [key]) ?? []),
      );
    default:
      return undefined;
  }
}

/** For a key of a goal: the list of its host, and the key of that list's items, to offer from. */
const DECLARED_ON_HOST = new Map<unknown, [string, string]>([
  ['owner', ['users', 'name']],
  ['principal', ['users', 'name']],
  ['service_user', ['users', 'name']],
  ['service', ['services', 'name']],
  ['port', ['services', 'port']],
]);

export function suggestedForGoal(
  { nodes, data }: Outline,
  challenges: unknown,
  loc: Loc,
): Suggestion[] | undefined {
  const [list, key] = DECLARED_ON_HOST.get(loc.at(-1)) ?? [];
  const host = nodes.get(textAt(challenges, [...loc.slice(0, -1), 'host']) ?? '');
  if (loc.at(-3) !== 'goals' || !list || !key || !host) return undefined;
  const declared = listAt(data, [...host.loc, list]).flatMap((item) => textAt(item, [key]) ?? []);
  return suggest([...declared, ...(list === 'users' ? ['root'] : [])]);
}

export function suggestedImages({ guests, data }: Outline): Suggestion[] {
  const used = guests.flatMap(({ loc }) => textAt(data, [...loc, 'image']) ?? []);
  return suggest([...IMAGES, ...used]);
}

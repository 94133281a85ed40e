/**
 * Turns a valid range into a plan: every address (allocation.ts), route and rule is decided here,
 * so that nothing which boots a range reads YAML. reach.ts answers who can reach what in a plan,
 * and realizable.ts what cannot be run.
 */
import { StudioError } from '../../base/errors.ts';
import type { Challenge } from '../definition/challenges-schema.ts';
import type { ContainerSettings } from '../definition/container-schema.ts';
import { isProbed } from '../definition/goal-schema.ts';
import { footholdOf, type Guest, guestsOf, needsBuild, osOf } from '../definition/guests.ts';
import type { Range } from '../definition/schema.ts';
import { planAcl } from './acl.ts';
import { allocateAddresses, planInterfaces } from './allocation.ts';
import { applyInterfaceSettings, shareStacks } from './containers.ts';
import { specHash } from './digest.ts';
import { planMachine } from './machine.ts';
import { hostRoutes, installable, planEgress, planNetworks } from './networks.ts';
import type { GuestKind, Plan, PlanGuest, PlanNetwork } from './types.ts';

export interface PlanOptions {
  /** The first guest's control id: 3 or more. */
  cidBase?: number;
  /** Images to use in place of those named; `*` stands for any other. */
  images?: Record<string, string>;
  /** How each guest runs; `*` stands for any other. Containers otherwise. */
  runtime?: Record<string, GuestKind>;
  /** Reserves an address for the prober on each network that these probe. */
  challenges?: Challenge[];
  /** As in range.studio.yaml. Shared networks, interface names and resolvers affect the plan. */
  containers?: Record<string, ContainerSettings>;
}

const LOWEST_CID = 3;
const MOST_ENTRIES = 1_000_000;
const DEFAULT_RESOURCES = { cpus: 1, memory_mb: 1024, disk_gb: 10 };

/** The name inside the guest. It may come out empty, which `planProblems` refuses. */
export function hostnameOf(guest: Guest): string {
  const wanted = (guest.role === 'host' && guest.spec.hostname) || guest.name;
  const cut = wanted.slice(0, osOf(guest) === 'windows' ? 15 : 63);
  return cut.replace(/[^a-z0-9-]/gu, '-').replace(/-+$/, '');
}

function imageOf({ role, spec }: Guest, aliases: Map<string, string>): string {
  const named = spec.image ?? (role === 'router' ? 'debian' : 'attack');
  return aliases.get(named) ?? aliases.get('*') ?? named;
}

function probedNetworks(challenges: Challenge[], guests: Guest[]): string[] {
  const firstNetworks = new Map(
    guests.map(({ name, interfaces }) => [name, interfaces[0]?.network]),
  );
  return challenges
    .flatMap(({ goals }) => goals.filter(isProbed))
    .flatMap(({ host, segment }) => segment ?? firstNetworks.get(host) ?? []);
}

/** Each guest gets a copy of its networks' lists, so a short definition can ask for a vast plan. */
function entryCounter(): <Entry>(entries: Entry[]) => Entry[] {
  let total = 0;
  return (entries) => {
    total += entries.length;
    if (total <= MOST_ENTRIES) return entries;
    throw new StudioError(
      'plan-too-large',
      `The guests need more than ${MOST_ENTRIES.toLocaleString('en')} routes, resolvers and addresses in rules.`,
      'Split the range. A host on both a nat network and a routed one takes a route to every other.',
    );
  };
}

/** Resolves a valid range. The same input gives the same plan. Throws `subnet-exhausted` and `plan-too-large`. */
export function planRange(range: Range, options: PlanOptions = {}): Plan {
  const { cidBase = LOWEST_CID, images = {}, challenges = [] } = options;
  if (!Number.isInteger(cidBase) || cidBase < LOWEST_CID) {
    const hint = `Use a whole number of ${LOWEST_CID} or more; lower ids are reserved.`;
    throw new StudioError('invalid-cid-base', `Control ids cannot start at ${cidBase}.`, hint);
  }
  const declared = guestsOf(range);
  const addresses = allocateAddresses(range, probedNetworks(challenges, declared));
  const [problem] = addresses.problems;
  if (problem) throw StudioError.from({ ...problem, details: { loc: problem.loc } });
  const interfaces = planInterfaces(range, addresses);
  const containers = new Map(Object.entries(options.containers ?? {}));
  applyInterfaceSettings(interfaces, containers);
  const networks = planNetworks(range, addresses, interfaces);
  const networksByName = new Map(networks.map((network) => [network.name, network]));
  const aliases = new Map(Object.entries(images));

  const counted = entryCounter();
  const kinds = new Map(Object.entries(options.runtime ?? {}));
  const guests = declared.map((guest, index): PlanGuest => {
    const settings = containers.get(guest.name);
    const attached = (interfaces.get(guest.name) ?? []).map(
      ({ network }) => networksByName.get(network) as PlanNetwork,
    );
    const {
      cpus,
      memory_mb,
      disk_gb = DEFAULT_RESOURCES.disk_gb,
    } = guest.spec.resources ?? DEFAULT_RESOURCES;
    const router = guest.role === 'router' ? guest.spec : undefined;
    const kind = kinds.get(guest.name) ?? kinds.get('*') ?? 'container';
    return {
      name: guest.name,
      kind,
      ...(kind === 'vm' && { machine: planMachine(guest) }),
      role: guest.role,
      hostname: hostnameOf(guest),
      os: osOf(guest),
      image: { name: imageOf(guest, aliases), digest: null },
      cid: cidBase + index,
      resources: { cpus, memory_mb, disk_gb },
      ...(settings?.network_of && { network_of: settings.network_of }),
      interfaces: interfaces.get(guest.name) ?? [],
      routes: counted(
        router ? installable(router.routes, attached) : hostRoutes(attached, networks),
      ),
      resolvers: [
        ...new Set([
          ...attached.flatMap(({ dns }) => counted(dns.resolvers)),
          ...(settings?.dns ?? []),
        ]),
      ],
      search: [...attached.flatMap(({ dns }) => dns.search), ...(settings?.dns_search ?? [])],
      acl: router ? planAcl(router, networksByName, interfaces, counted) : [],
    };
  });
  shareStacks(guests);

  const { name } = range.range;
  const hash = specHash(range);
  const { egress } = range.attacker;
  const total = (key: keyof PlanGuest['resources']): number =>
    guests.reduce((sum, { resources }) => sum + resources[key], 0);
  return {
    format_version: 1,
    range: { name, spec_hash: hash, project: `ir-${name}-${hash.slice(0, 12)}` },
    networks,
    guests,
    foothold: {
      guest: footholdOf(range),
      egress: typeof egress === 'string' ? egress : planEgress(egress.allow),
    },
    requirements: {
      build: declared.some(needsBuild),
      uplink: networks.some(({ mode }) => mode !== 'isolated'),
    },
    totals: {
      guests: guests.length,
      cpus: total('cpus'),
      memory_mb: total('memory_mb'),
      disk_gb: total('disk_gb'),
    },
  };
}

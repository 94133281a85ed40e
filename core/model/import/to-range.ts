import { StudioError } from '../../base/errors.ts';
import { parseIp, subnetOf } from '../../base/ipv4.ts';
import { LONGEST_NAME, LONGEST_RANGE_NAME } from '../definition/checks/names.ts';
import { type ContainerSettings, HOST_NAME } from '../definition/container-schema.ts';
import { quote } from '../definition/diagnostics.ts';
import type { RangeSpec } from '../definition/schema.ts';
import {
  freeAddresses,
  type Member,
  settleAddresses,
  settleSubnets,
  staticRoutes,
} from './addressing.ts';
import { Namer, slug } from './naming.ts';
import { toContainers } from './to-containers.ts';
import type { Attachment, Machine, Segment, Topology } from './topology.ts';
import type { Warnings } from './warnings.ts';

type HostSpec = RangeSpec['hosts'][number];
type NetworkSpec = RangeSpec['networks'][number];

const STAND_IN_IMAGE = 'debian';
/** Not one that a variable has left empty in part, such as `nginx:`. */
const IMAGE_NAME = /^\w([\w.-]|[/:@]\w)*$/;

/** A router needs two networks, and a range needs a host. */
function settleRoles(machines: Machine[], warnings: Warnings): void {
  for (const machine of machines) machine.forwards &&= machine.attachments.length > 1;
  const last = machines.at(-1);
  if (last && machines.every(({ forwards }) => forwards)) {
    last.forwards = false;
    warnings.add('changed', last.loc, `${quote(last.name)} is a host, because a range needs one.`);
  }
  for (const { name, loc, forwards, attachments, service } of machines) {
    if (attachments.length < 2 || service) continue;
    const role = forwards
      ? 'is a router with static routes and no acl, so it forwards everything'
      : 'is a host on several networks, and does not forward between them';
    warnings.add('changed', loc, `${quote(name)} ${role}.`);
  }
}

function membersOf({ segments, machines }: Topology, warnings: Warnings): Map<Segment, Member[]> {
  const members = new Map(segments.map((segment): [Segment, Member[]] => [segment, []]));
  for (const machine of machines) {
    for (const attachment of machine.attachments)
      members.get(attachment.segment)?.push({ machine, attachment });
  }
  for (const [segment, attached] of members) {
    if (attached.length > 0) continue;
    members.delete(segment);
    warnings.add(
      'dropped',
      segment.loc,
      `Dropped the network ${quote(segment.name)}: nothing is on it.`,
    );
  }
  return members;
}

class RangeWriter {
  readonly variables: NonNullable<RangeSpec['variables']> = {};
  private readonly namer = new Namer();
  private readonly names = new Map<Machine | Segment, string>();
  private readonly hostnames = new Set<string>();
  private readonly warnings: Warnings;

  constructor(machines: Machine[], segments: Segment[], warnings: Warnings) {
    this.warnings = warnings;
    for (const part of [...machines, ...segments]) {
      const isGuest = 'attachments' in part;
      const name = this.namer.claim(part.name, isGuest ? 'guest' : 'network');
      this.names.set(part, name);
      if (isGuest) this.hostnames.add(name.replaceAll('_', '-'));
      if (name === part.name || part.loc.includes('links')) continue;
      warnings.add('changed', part.loc, `${quote(part.name)} is renamed ${quote(name)}.`);
    }
  }

  nameOf(part: Machine | Segment): string {
    return this.names.get(part) as string;
  }

  network(segment: Segment, attached: Member[]): NetworkSpec {
    const routers = attached.filter(({ machine }) => machine.forwards);
    const gateway =
      routers.find(({ attachment }) => attachment.ip === segment.gateway) ?? routers[0];
    const records = attached.flatMap(({ machine, attachment }) =>
      this.records(machine, attachment),
    );
    return {
      name: this.nameOf(segment),
      cidr: segment.cidr as string,
      mode: 'isolated',
      gateway: gateway && routers.length > 1 ? this.nameOf(gateway.machine) : undefined,
      dns: segment.resolvesNames ? { records } : undefined,
    };
  }

  /** One that shares another's network has no name there, as under Compose. */
  private records(
    machine: Machine,
    { ip, aliases = [], zone }: Attachment,
  ): { name: string; ip?: string }[] {
    if (machine.networkOf) return [];
    const own = this.nameOf(machine);
    const plain = aliases.filter((alias) => this.isHostname(alias, machine));
    const zoned = plain
      .map((alias) => `${alias}.${zone}`)
      .filter((name) => zone && HOST_NAME.test(name));
    const others = new Set([...plain, ...zoned].map((name) => name.toLowerCase()));
    others.delete(own);
    return [{ name: own }, ...[...others].map((name) => ({ name, ip }))];
  }

  guest(machine: Machine): Pick<HostSpec, 'image' | 'resources' | 'interfaces'> {
    const { cpus, memoryMb, loc } = machine;
    const resources = { cpus: Math.ceil(cpus ?? 1), memory_mb: Math.max(64, memoryMb ?? 1024) };
    if (cpus !== undefined && cpus !== resources.cpus) {
      this.warnings.add('changed', loc, `${cpus} CPUs is rounded up to ${resources.cpus}.`);
    }
    return {
      image: this.image(machine),
      resources: (cpus ?? memoryMb) ? resources : undefined,
      interfaces: machine.attachments.map(({ segment, ip, mac }) => ({
        network: this.nameOf(segment),
        ip,
        mac,
      })),
    };
  }

  hostname(machine: Machine): string | undefined {
    const { hostname, loc, forwards } = machine;
    if (hostname === undefined) return undefined;
    const clean = slug(hostname.split('.')[0] ?? '', LONGEST_NAME, '').replaceAll('_', '-');
    const kept = forwards || clean === '' || this.hostnames.has(clean) ? undefined : clean;
    if (kept) this.hostnames.add(kept);
    // Its settings hold the name exactly, where range.yaml cannot.
    if (machine.settings.hostname === (kept ?? this.nameOf(machine).replaceAll('_', '-')))
      machine.settings.hostname = undefined;
    else if (!machine.settings.hostname) {
      this.warnings.add(
        'changed',
        loc,
        `The hostname ${quote(hostname)} becomes ${quote(kept ?? this.nameOf(machine))}.`,
      );
    }
    return kept;
  }

  /** Neither format has an attacker. One is put where the lab was meant to be entered, if there is room. */
  attacker(hosts: Machine[], members: Map<Segment, Member[]>): RangeSpec['attacker'] {
    const entrance = [...hosts.filter(({ exposed }) => exposed), ...hosts]
      .flatMap(({ attachments }) => attachments.map(({ segment }) => segment))
      .find((segment) => {
        const subnet = subnetOf(segment.cidr as string);
        const attached = members.get(segment) ?? [];
        return (
          !segment.isClosed &&
          subnet.prefixLength < 31 &&
          freeAddresses(subnet, attached, segment) > 0
        );
      });
    if (!entrance) {
      const host = this.nameOf(hosts[0] as Machine);
      this.warnings.add(
        'changed',
        [],
        `A range needs an attacker, which starts on ${quote(host)}.`,
      );
      return { entry: 'assumed-breach', host };
    }
    const network = this.nameOf(entrance);
    this.warnings.add(
      'changed',
      [],
      `A range needs an attacker, so an attack box is added on ${quote(network)}.`,
    );
    const name = this.namer.claim(
      this.hostnames.has('attacker') ? 'attack-box' : 'attacker',
      'guest',
    );
    return {
      name: name === 'attacker' ? undefined : name,
      entry: 'external',
      interfaces: [{ network }],
    };
  }

  private isHostname(alias: string, { loc }: Machine): boolean {
    if (HOST_NAME.test(alias) && parseIp(alias) === undefined) return true;
    this.warnings.add('dropped', loc, `Dropped the alias ${quote(alias)}: it is not a host name.`);
    return false;
  }

  private image(machine: Machine): string {
    const { image, name, loc } = machine;
    if (image === STAND_IN_IMAGE) {
      const message = `"debian" is the catalog's image of that name, with systemd. For Docker Hub's, write debian:latest.`;
      this.warnings.add('changed', [...loc, 'image'], message);
    }
    if (image !== undefined && IMAGE_NAME.test(image)) return image;
    const variable = `${this.nameOf(machine).replaceAll('-', '_')}_image`;
    this.variables[variable] = {
      default: STAND_IN_IMAGE,
      description: `The image of ${this.nameOf(machine)}.`,
    };
    const what = image
      ? `The image ${quote(image)} is incomplete, or depends on a variable`
      : `${quote(name)} has no image`;
    const message = `${what}: ${STAND_IN_IMAGE} stands in until you set variables.${variable}.`;
    this.warnings.add('changed', [...loc, 'image'], message);
    return `{{${variable}}}`;
  }
}

function foothold(hosts: Machine[], wanted: string): Machine {
  const found = hosts.find(({ name, service }) => wanted === service || wanted === name);
  if (found) return found;
  const names = [...new Set(hosts.map(({ name, service }) => service ?? name))].slice(0, 20);
  throw new StudioError(
    'import-service-unknown',
    `The player cannot start on ${quote(wanted)}: no such host runs.`,
    `Use one of: ${names.join(', ')}.`,
  );
}

/** Makes a valid definition of a topology with at least one machine. Every network is isolated. */
export function toRange(
  topology: Topology,
  { description, startOn }: { description: string; startOn: string | undefined },
  warnings: Warnings,
): {
  spec: RangeSpec;
  containers: Record<string, ContainerSettings>;
  guests: Record<string, string>;
} {
  const { machines } = topology;
  settleRoles(machines, warnings);
  const members = membersOf(topology, warnings);
  settleSubnets(members, warnings);
  settleAddresses(members, warnings);
  const routes = staticRoutes(members);
  const writer = new RangeWriter(machines, [...members.keys()], warnings);
  const hosts = machines.filter(({ forwards }) => !forwards);
  const named = (machine: Machine): Pick<HostSpec, 'name' | 'hostname'> => ({
    name: writer.nameOf(machine),
    hostname: writer.hostname(machine),
  });
  const routers = machines
    .filter(({ forwards }) => forwards)
    .map((machine) => ({
      ...named(machine),
      ...writer.guest(machine),
      routes: routes.get(machine),
    }));
  const name = slug(topology.name, LONGEST_RANGE_NAME, 'imported');
  if (name !== topology.name)
    warnings.add('changed', ['name'], `The range is named ${quote(name)}.`);
  const spec: RangeSpec = {
    range: { name, description },
    networks: [...members].map(([segment, attached]) => writer.network(segment, attached)),
    routers: routers.length > 0 ? routers : undefined,
    hosts: hosts.map((machine) => ({
      ...named(machine),
      os: { type: 'linux' },
      ...writer.guest(machine),
    })),
    attacker:
      startOn === undefined
        ? writer.attacker(hosts, members)
        : { entry: 'assumed-breach', host: writer.nameOf(foothold(hosts, startOn)) },
  };
  if (Object.keys(writer.variables).length > 0) spec.variables = writer.variables;
  // Reversed, so that a service with replicas stands for the first of them.
  const guests = machines
    .map((machine) => [machine.service ?? machine.name, writer.nameOf(machine)])
    .reverse();
  const containers = toContainers(machines, (part) => writer.nameOf(part), warnings);
  return {
    spec,
    containers,
    guests: Object.fromEntries([...new Map(guests as [string, string][])].reverse()),
  };
}

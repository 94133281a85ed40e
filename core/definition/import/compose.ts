import { formatCidr, parseAddressWithPrefix } from '../../plan/ipv4.ts';
import { type Loc, quote } from '../diagnostics.ts';
import type { Mapping } from '../yaml-source.ts';
import { type Inherit, inheritanceCounter } from './size-limits.ts';
import {
  type Attachment,
  asList,
  asMapping,
  asMegabytes,
  asPositive,
  asText,
  isOn,
  type Machine,
  type Segment,
  SHARED_RISKS,
  shown,
  type Topology,
  textOf,
  type Warnings,
} from './topology.ts';

const USED_SERVICE_KEYS = [
  'image',
  'hostname',
  'networks',
  'cpus',
  'mem_limit',
  'mac_address',
  'volumes',
  'deploy',
  'extends',
];
const SERVICE_RISKS = {
  ...SHARED_RISKS,
  network_mode: "share the host's or another container's network",
  pid: "show the host's or another container's processes",
  ipc: 'share memory with the host or another container',
  uts: "share the host's name",
  userns_mode: "run with the host's users",
  cgroup: "share the host's control groups",
  cap_add: 'give a guest extra capabilities',
  security_opt: "change a guest's confinement",
  device_cgroup_rules: "open the host's devices to a guest",
  gpus: "hand the host's devices to a guest",
  volumes_from: "mount another container's files",
  external_links: 'reach containers outside the range',
  extra_hosts: 'pin names to addresses, which may be outside the range',
  use_api_socket: 'give a guest control of the engine',
};
const NETWORK_RISKS = { external: 'join a network that exists outside the range' };

/** Compose's `extends`, within this file. */
function withBase(services: Mapping, name: string, inherit: Inherit, warnings: Warnings): Mapping {
  let service = asMapping(services[name]);
  const seen = new Set([name]);
  for (let link = service.extends; link; ) {
    const base = asText(link) ?? asText(asMapping(link).service) ?? '';
    if (asMapping(link).file || seen.has(base) || !Object.hasOwn(services, base)) {
      const message = `Dropped extends (${shown(link)}): only a service in this file can be followed.`;
      warnings.add('dropped', ['services', name, 'extends'], message);
      break;
    }
    seen.add(base);
    service = { ...inherit(asMapping(services[base])), ...service };
    link = asMapping(services[base]).extends;
  }
  return service;
}

function readNetwork(name: string, network: Mapping, warnings: Warnings): Segment {
  const loc = ['networks', name];
  const segment: Segment = { name, loc, resolvesNames: true };
  const driver = asText(network.driver) ?? 'bridge';
  if (driver !== 'bridge') {
    const message = `Dropped the driver ${quote(driver)}: it would extend the network beyond the range.`;
    warnings.add('isolation', [...loc, 'driver'], message);
  }
  const reaches = isOn(network.internal) ? 'the host' : 'the host and the outside';
  warnings.add(
    'isolation',
    loc,
    `The network ${quote(name)} would reach ${reaches}; it is now isolated.`,
  );
  warnings.dropRest(network, loc, ['driver', 'internal', 'ipam'], NETWORK_RISKS);
  warnings.dropRest(network.ipam, [...loc, 'ipam'], ['config']);
  asList(asMapping(network.ipam).config).forEach((pool, index) => {
    const at = [...loc, 'ipam', 'config', index];
    const text = asText(asMapping(pool).subnet) ?? '';
    const subnet = parseAddressWithPrefix(text)?.subnet;
    warnings.dropRest(pool, at, ['subnet']);
    if (subnet && !segment.cidr) segment.cidr = formatCidr(subnet);
    else if (text) {
      const why = text.includes(':') ? 'ranges have no IPv6' : 'a network has one IPv4 subnet';
      warnings.add('dropped', at, `Dropped the subnet ${quote(text)}: ${why}.`);
    }
  });
  return segment;
}

function dropVolumes(volumes: unknown, loc: Loc, warnings: Warnings): void {
  asList(volumes).forEach((volume, index) => {
    const at = [...loc, 'volumes', index];
    const isBind =
      asMapping(volume).type === 'bind' || /^([./~$\\].*|[a-z]:\\.*):/i.test(asText(volume) ?? '');
    const why = isBind
      ? "it would mount the host's files in a guest"
      : 'a guest starts fresh each run';
    warnings.add(
      isBind ? 'isolation' : 'dropped',
      at,
      `Dropped the volume ${shown(volume)}: ${why}.`,
    );
  });
}

function readLimits(
  service: Mapping,
  loc: Loc,
  warnings: Warnings,
): Pick<Machine, 'cpus' | 'memoryMb'> {
  const { resources } = asMapping(service.deploy);
  const limits = asMapping(asMapping(resources).limits);
  warnings.dropRest(service.deploy, [...loc, 'deploy'], ['resources']);
  warnings.dropRest(resources, [...loc, 'deploy', 'resources'], ['limits']);
  warnings.dropRest(limits, [...loc, 'deploy', 'resources', 'limits'], ['cpus', 'memory']);
  return {
    cpus: asPositive(service.cpus ?? limits.cpus),
    memoryMb: asMegabytes(service.mem_limit ?? limits.memory),
  };
}

function readAttachments(
  name: string,
  service: Mapping,
  segmentNamed: (name: string) => Segment,
  warnings: Warnings,
): Attachment[] {
  if (service.network_mode === 'none') return [{ segment: segmentNamed(`${name}-only`) }];
  const { networks } = service;
  const listed = Array.isArray(networks) ? networks.map((network) => [textOf(network), null]) : [];
  const entries = Object.entries({ ...Object.fromEntries(listed), ...asMapping(networks) });
  if (entries.length === 0) entries.push(['default', null]);
  return entries.map(([network, body], index) => {
    const loc = ['services', name, 'networks', network];
    const settings = asMapping(body);
    const keepsName = settings.interface_name === `eth${index}` ? ['interface_name'] : [];
    warnings.dropRest(settings, loc, ['ipv4_address', 'mac_address', 'aliases', ...keepsName]);
    if (keepsName.length > 0) {
      const message = `interface_name is not needed: interface ${index + 1} is always eth${index}.`;
      warnings.add('changed', [...loc, 'interface_name'], message);
    }
    return {
      segment: segmentNamed(network),
      ip: asText(settings.ipv4_address),
      mac: asText(settings.mac_address ?? (index === 0 ? service.mac_address : undefined)),
      aliases: asList(settings.aliases).flatMap((alias) => asText(alias) ?? []),
    };
  });
}

/** Puts `${NAME:-default}` at its default. The importer never reads the environment. */
function withDefaults(value: unknown): unknown {
  if (typeof value === 'string') return value.replace(/\$\{\w+:?-([^${}]*)\}/g, '$1');
  if (Array.isArray(value)) return value.map(withDefaults);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withDefaults(item)]));
}

export function readCompose(written: Mapping, fallbackName: string, warnings: Warnings): Topology {
  const document = withDefaults(written) as Mapping;
  const extensions = Object.keys(document).filter((key) => key.startsWith('x-'));
  warnings.dropRest(document, [], ['name', 'version', 'services', 'networks', ...extensions]);
  const declared = asMapping(document.networks);
  const segments = new Map<string, Segment>();
  const segmentNamed = (name: string): Segment => {
    const segment = segments.get(name) ?? readNetwork(name, asMapping(declared[name]), warnings);
    segments.set(name, segment);
    return segment;
  };
  for (const name of Object.keys(declared)) segmentNamed(name);

  const services = asMapping(document.services);
  const inherit = inheritanceCounter();
  const machines = Object.keys(services).map((name): Machine => {
    const loc = ['services', name];
    const service = withBase(services, name, inherit, warnings);
    const mode = asText(service.network_mode);
    const harmless = mode === 'none' ? ['network_mode'] : [];
    warnings.dropRest(service, loc, [...USED_SERVICE_KEYS, ...harmless], SERVICE_RISKS);
    dropVolumes(service.volumes, loc, warnings);
    const attachments = readAttachments(name, service, segmentNamed, warnings);
    const mayRoute = /NET_ADMIN|ip_forward"?[=:]"?1/.test(
      JSON.stringify([service.cap_add, service.sysctls]),
    );
    return {
      name,
      loc,
      image: asText(service.image),
      hostname: asText(service.hostname),
      forwards: mayRoute,
      exposed: service.ports !== undefined,
      ...readLimits(service, loc, warnings),
      attachments,
    };
  });
  return {
    name: asText(document.name) ?? fallbackName,
    segments: [...segments.values()],
    machines,
  };
}

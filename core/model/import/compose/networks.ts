/** A project's networks, and where each container is on them. */
import { formatCidr, parseAddressWithPrefix } from '../../../base/ipv4.ts';
import { quote } from '../../definition/diagnostics.ts';
import type { Mapping } from '../../definition/yaml-source.ts';
import { asMapping } from '../../definition/yaml-source.ts';
import type { Attachment, Machine, Segment } from '../topology.ts';
import { asInteger, asList, asText, asTexts, isOn, textOf } from '../values.ts';
import type { Warnings } from '../warnings.ts';
import type { Model } from './load.ts';

const NO_TALKING = 'com.docker.network.bridge.enable_icc';
const OMISSIONS = {
  risks: { external: 'join a network that exists outside the range' },
  effects: { ip_range: 'addresses that are not fixed come from anywhere in the subnet' },
};

function readSubnet(segment: Segment, network: Mapping, warnings: Warnings): void {
  const loc = [...segment.loc, 'ipam'];
  warnings.dropRest(network.ipam, loc, ['config', 'driver']);
  asList(asMapping(network.ipam).config).forEach((pool, index) => {
    const at = [...loc, 'config', index];
    const text = asText(asMapping(pool).subnet) ?? '';
    const subnet = parseAddressWithPrefix(text)?.subnet;
    // The gateway is the host, which no range reaches.
    warnings.dropRest(pool, at, ['subnet', 'gateway'], OMISSIONS);
    if (subnet && !segment.cidr) segment.cidr = formatCidr(subnet);
    else if (text) {
      const why = text.includes(':') ? 'ranges have no IPv6' : 'a network has one IPv4 subnet';
      warnings.add('dropped', at, `Dropped the subnet ${quote(text)}: ${why}.`);
    }
  });
}

function readNetwork(name: string, network: Mapping, warnings: Warnings): Segment {
  const loc = ['networks', name];
  const segment: Segment = { name, loc, resolvesNames: true, isClosed: isOn(network.internal) };
  const driver = asText(network.driver) ?? 'bridge';
  if (driver !== 'bridge') {
    const message = `Dropped the driver ${quote(driver)}: it would extend the network beyond the range.`;
    warnings.add('isolation', [...loc, 'driver'], message);
  }
  const reaches = segment.isClosed ? 'the host' : 'the host and the outside';
  warnings.add(
    'isolation',
    loc,
    `The network ${quote(name)} would reach ${reaches}; it is now isolated.`,
  );
  const used = ['name', 'driver', 'driver_opts', 'internal', 'ipam', 'attachable'];
  warnings.dropRest(network, loc, used, OMISSIONS);
  warnings.dropRest(network.driver_opts, [...loc, 'driver_opts'], [NO_TALKING]);
  readSubnet(segment, network, warnings);
  return segment;
}

export class Networks {
  readonly #model: Model;
  readonly #project: string;
  readonly #warnings: Warnings;
  readonly #shared = new Map<string, Segment>();
  readonly #private: Segment[] = [];

  constructor(model: Model, project: string, warnings: Warnings) {
    this.#model = model;
    this.#project = project;
    this.#warnings = warnings;
    for (const name of model.networks.keys()) this.#named(name);
  }

  get segments(): Segment[] {
    return [...this.#shared.values(), ...this.#private];
  }

  /** `names` are those that Compose gives the container on each of its networks. */
  attach(machine: Machine, service: Mapping, names: string[]): Attachment[] {
    const mode = asText(service.network_mode);
    if (mode === 'none') return [this.#alone(machine, 'only')];
    const listed = Object.entries(asMapping(service.networks));
    if (listed.length === 0) listed.push([mode === 'bridge' ? mode : 'default', null]);
    const priority = ([, body]: [string, unknown]): number =>
      asInteger(asMapping(body).priority) ?? 0;
    listed.sort((one, other) => priority(other) - priority(one));
    return listed.map(([network, body], index) => {
      const settings = asMapping(body);
      const declared = this.#model.networks.get(network)?.settings ?? {};
      const used = ['ipv4_address', 'mac_address', 'aliases', 'interface_name', 'priority'];
      this.#warnings.dropRest(settings, [...machine.loc, 'networks', network], used);
      if (/^false$/i.test(textOf(asMapping(declared.driver_opts)[NO_TALKING]))) {
        const message = `Containers on ${quote(network)} may not talk to each other, so each gets a network of its own.`;
        this.#warnings.add('changed', ['networks', network, 'driver_opts'], message);
        return this.#alone(machine, network);
      }
      const plain = [...names, ...asTexts(settings.aliases)];
      const zone = asText(declared.name) ?? `${this.#project}_${network}`;
      return {
        segment: this.#named(network),
        ip: asText(settings.ipv4_address),
        mac: asText(settings.mac_address ?? (index === 0 ? service.mac_address : undefined)),
        device: asText(settings.interface_name),
        aliases: plain,
        zone,
      };
    });
  }

  #alone({ name, loc }: Machine, suffix: string): Attachment {
    const segment = { name: `${name}-${suffix}`, loc, isClosed: true };
    this.#private.push(segment);
    return { segment };
  }

  #named(name: string): Segment {
    const declared = this.#model.networks.get(name)?.settings ?? {};
    const segment = this.#shared.get(name) ?? readNetwork(name, declared, this.#warnings);
    this.#shared.set(name, segment);
    return segment;
  }
}

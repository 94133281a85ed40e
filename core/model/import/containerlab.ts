import { formatCidr, formatIp, parseAddressWithPrefix } from '../../base/ipv4.ts';
import { type Loc, quote } from '../definition/diagnostics.ts';
import { asMapping, isMapping, type Mapping } from '../definition/yaml-source.ts';
import { commandOf, type Layer, readNodeSettings, SETTING_KEYS } from './containerlab-settings.ts';
import { ownSysctls, type Reading } from './shared-settings.ts';
import { inheritanceCounter } from './size-limits.ts';
import type { Attachment, Machine, Segment, Topology } from './topology.ts';
import { asList, asMegabytes, asPairs, asPositive, asText, shown, textOf } from './values.ts';
import { SHARED_RISKS, type Warnings } from './warnings.ts';

const BRIDGE_KINDS = ['bridge', 'ovs-bridge'];
const HOST_KINDS = ['linux', 'generic_vm', 'ext-container', 'k8s-kind'];
const ROUTING_IMAGE = /frr|quagga|\bbird|vyos|openwrt|gobgp|holo/i;
const HOST_SIDES = ['host', 'mgmt-net', 'macvlan'];
const USED_NODE_KEYS = ['kind', 'group', 'image', 'cpu', 'memory', 'exec', ...SETTING_KEYS];
const NODE_RISKS = {
  ...SHARED_RISKS,
  'network-mode': "share the host's or another container's network",
  'mgmt-ipv4': 'put the node on the management network, which reaches the host',
};

const ADD_ADDRESS = /^ip (?:-4 )?a\w* add (\S+) dev (\S+)$/;
const SET_SYSCTLS = /^sysctl(?: -[wq]+)*(?: +)((?:[\w.-]+=\w+ *)+)$/;
const ADD_ROUTE = /^ip (?:-4 )?r\w* (?:add|replace) \S+ via (\S+)/;

interface Endpoint {
  node: string;
  device?: string;
  mac?: string;
  address?: string;
}

/** A node's settings are its own over its group's, over its kind's, over the defaults. */
function layersOf(topology: Mapping, name: string): Layer[] {
  const layer = (section: string, key: unknown): Layer => ({
    settings: asMapping(asMapping(topology[section])[textOf(key)]),
    loc: ['topology', section, textOf(key)],
  });
  const own = layer('nodes', name);
  const defaults = { settings: asMapping(topology.defaults), loc: ['topology', 'defaults'] };
  const group = layer('groups', own.settings.group ?? defaults.settings.group);
  const kind = layer('kinds', own.settings.kind ?? group.settings.kind ?? defaults.settings.kind);
  return [defaults, kind, group, own];
}

class LabReader {
  readonly segments: Segment[] = [];
  readonly machines = new Map<string, Machine>();
  private readonly bridges = new Map<string, Segment>();
  /** By `node:interface`. */
  private readonly ports = new Map<string, Attachment>();
  /** The nodes that share another's network, and that one's name. */
  private readonly owners = new Map<Machine, string>();
  /** The nodes that were not on the management network. */
  private readonly unmanaged = new Set<Machine>();
  private readonly commands: { machine: Machine; command: string; loc: Loc }[] = [];
  private readonly inherit = inheritanceCounter();
  private readonly warnings: Warnings;

  private readonly reading: Reading;

  constructor(reading: Reading) {
    this.reading = reading;
    this.warnings = reading.warnings;
  }

  readNode(topology: Mapping, name: string): void {
    const layers = layersOf(topology, name);
    for (const { settings } of layers.slice(0, -1)) this.inherit(settings);
    const node: Mapping = Object.assign({}, ...layers.map(({ settings }) => settings));
    const kind = asText(node.kind) ?? 'linux';
    const loc = ['topology', 'nodes', name];
    if (kind === 'host') {
      this.warnings.add('isolation', loc, `Dropped ${quote(name)}: it is the host itself.`);
      return;
    }
    const owner = /^container:(.+)/.exec(textOf(node['network-mode']))?.[1] ?? '';
    const sharesNetwork = Object.hasOwn(asMapping(topology.nodes), owner);
    const used = [
      ...USED_NODE_KEYS,
      ...(sharesNetwork || node['network-mode'] === 'none' ? ['network-mode'] : []),
    ];
    for (const layer of layers)
      this.warnings.dropRest(layer.settings, layer.loc, used, { risks: NODE_RISKS });
    if (BRIDGE_KINDS.includes(kind)) {
      this.bridges.set(name, this.addSegment({ name, loc }));
      const message = `The bridge ${quote(name)} would be one of the host's; it is now an isolated network.`;
      this.warnings.add('isolation', loc, message);
      return;
    }
    const isNetworkOs = !HOST_KINDS.includes(kind);
    if (kind !== 'linux') {
      const message = `Dropped the kind ${quote(kind)}: the image starts as a plain container, and may need replacing.`;
      this.warnings.add('dropped', loc, message);
    }
    const image = asText(node.image);
    const machine: Machine = {
      name,
      loc,
      image,
      forwards: isNetworkOs || ROUTING_IMAGE.test(image ?? '') || isForwardingOn(node),
      exposed: node.ports !== undefined,
      cpus: asPositive(node.cpu),
      memoryMb: asMegabytes(node.memory),
      attachments: [],
      settings: readNodeSettings(name, layers, this.reading),
    };
    if (sharesNetwork) this.owners.set(machine, owner);
    if (node['network-mode'] === 'none') this.unmanaged.add(machine);
    this.machines.set(name, machine);
    for (const layer of layers) {
      asList(layer.settings.exec).forEach((command, index) => {
        this.commands.push({
          machine,
          command: textOf(command).trim(),
          loc: [...layer.loc, 'exec', index],
        });
      });
    }
  }

  readLink(link: Mapping, loc: Loc): void {
    const type = asText(link.type) ?? 'veth';
    const addresses = asList(link.ipv4);
    const ends = asList(link.endpoints ?? link.endpoint).map((end, index): Endpoint => {
      if (!isMapping(end)) {
        const [node = '', device] = textOf(end).split(':');
        return { node, device, address: asText(addresses[index]) };
      }
      this.warnings.dropRest(
        end,
        [...loc, 'endpoints', index],
        ['node', 'interface', 'mac', 'ipv4'],
      );
      return {
        node: textOf(end.node),
        device: asText(end.interface),
        mac: asText(end.mac),
        address: asText(end.ipv4),
      };
    });
    const label = ends.map(({ node, device }) => `${node}:${device}`).join(' to ');
    const isKnown = ({ node }: Endpoint): boolean =>
      this.machines.has(node) || this.bridges.has(node);
    const outside =
      type === 'veth'
        ? ends.find((end) => !isKnown(end) && HOST_SIDES.includes(end.node))?.node
        : type;
    if (outside && outside !== 'dummy') {
      this.warnings.add(
        'isolation',
        loc,
        `Dropped the ${outside} link ${label}: it would lead out of the range.`,
      );
      return;
    }
    const bridges = ends.flatMap(({ node }) => this.bridges.get(node) ?? []);
    if (
      outside ||
      ends.length !== 2 ||
      !ends.every(isKnown) ||
      bridges.length > 1 ||
      ends[0]?.node === ends[1]?.node
    ) {
      this.warnings.add(
        'dropped',
        loc,
        `Dropped the ${type} link ${label}: it does not join a node to another, or to a bridge.`,
      );
      return;
    }
    this.warnings.dropRest(link, loc, ['type', 'endpoints', 'ipv4']);
    const name = [`link${Number(loc.at(-1)) + 1}`, ...ends.map(({ node }) => node)].join('-');
    const segment = bridges[0] ?? this.addSegment({ name, loc });
    for (const end of ends) this.attach(end, segment, loc);
  }

  /** Addresses often exist only as `ip` commands, which must wait until the links are known. */
  readCommands(): void {
    for (const { machine, command, loc } of this.commands) {
      const [, address, device] = ADD_ADDRESS.exec(command) ?? [];
      const port = this.ports.get(`${machine.name}:${device}`);
      if (port && this.assign(port, address)) {
        this.warnings.add(
          'changed',
          loc,
          `Kept the address in exec ${quote(command)} as a fixed ip.`,
        );
        continue;
      }
      const via = ADD_ROUTE.exec(command)?.[1];
      const home = machine.attachments.find(({ ip, segment }) => {
        const around = parseAddressWithPrefix(`${via}/${segment.cidr?.split('/')[1]}`);
        return ip && around && formatCidr(around.subnet) === segment.cidr;
      });
      if (home) home.segment.gateway ??= via;
      const { settings } = machine;
      // A guest cannot change its own /proc/sys, so the range sets these for it.
      const sysctls = SET_SYSCTLS.exec(command)?.[1]?.split(/ +/);
      if (sysctls) {
        settings.sysctls = {
          ...settings.sysctls,
          ...ownSysctls(asPairs(sysctls), loc, this.warnings),
        };
        continue;
      }
      // The range may have given it that route already.
      const words = commandOf(
        via ? command.replace(' add ', ' replace ') : command,
        loc,
        this.warnings,
      );
      if (words) settings.after_start?.push({ command: words });
    }
  }

  /** A node with no link had only the management network, and a guest needs a network. */
  houseUnlinked(): void {
    const hasNoLink = ({ attachments }: Machine): boolean => attachments.length === 0;
    for (const [machine, name] of this.owners) {
      const owner = this.machines.get(name);
      if (owner && !this.owners.has(owner) && hasNoLink(machine)) machine.networkOf = owner;
      else
        this.warnings.add(
          'dropped',
          machine.loc,
          `${quote(machine.name)} has a network of its own, rather than that of ${quote(name)}.`,
        );
    }
    let management: Segment | undefined;
    for (const machine of [...this.machines.values()].filter(hasNoLink)) {
      const { name, loc, attachments, networkOf } = machine;
      if (networkOf) continue;
      if (this.unmanaged.has(machine)) {
        const segment = this.addSegment({ name: `${name}-only`, loc, isClosed: true });
        attachments.push({ segment });
        continue;
      }
      management ??= this.addSegment({ name: 'mgmt', loc: [], resolvesNames: true });
      attachments.push({ segment: management });
      this.warnings.add(
        'changed',
        loc,
        `${quote(name)} has no link, so it is on the isolated network "mgmt".`,
      );
    }
    for (const machine of this.owners.keys()) {
      const attachments = machine.networkOf?.attachments.map(({ segment }) => ({ segment }));
      if (attachments) Object.assign(machine, { attachments, forwards: false });
    }
  }

  private addSegment(segment: Segment): Segment {
    this.segments.push(segment);
    return segment;
  }

  private attach({ node, device, mac, address }: Endpoint, segment: Segment, loc: Loc): void {
    const machine = this.machines.get(node);
    if (!machine) return;
    if (machine.attachments.some((attachment) => attachment.segment === segment)) {
      this.warnings.add(
        'dropped',
        loc,
        `Dropped a second link from ${quote(node)} to the same bridge.`,
      );
      return;
    }
    const attachment = { segment, mac, device };
    machine.attachments.push(attachment);
    this.ports.set(`${node}:${device}`, attachment);
    if (address && !this.assign(attachment, address)) {
      this.warnings.add(
        'dropped',
        loc,
        `Dropped the address ${quote(address)}, which does not fit the link.`,
      );
    }
  }

  private assign(attachment: Attachment, text: string | undefined): boolean {
    const parsed = parseAddressWithPrefix(text ?? '');
    if (!parsed || attachment.ip || parsed.subnet.prefixLength === 32) return false;
    attachment.segment.cidr ??= formatCidr(parsed.subnet);
    if (attachment.segment.cidr !== formatCidr(parsed.subnet)) return false;
    attachment.ip = formatIp(parsed.address);
    return true;
  }
}

function isForwardingOn(node: Mapping): boolean {
  return /ip_forward"?[=:] ?"?1/.test(JSON.stringify([node.sysctls, node.exec]));
}

export function readContainerlab(
  document: Mapping,
  fallbackName: string,
  reading: Reading,
): Topology {
  const { warnings } = reading;
  const topology = asMapping(document.topology);
  warnings.dropRest(document, [], ['name', 'topology', 'mgmt']);
  warnings.dropRest(topology, ['topology'], ['nodes', 'links', 'kinds', 'groups', 'defaults']);
  const settings = document.mgmt ? ` (${shown(document.mgmt)})` : '';
  const message = `Dropped the management network${settings}: it would join every node to the host and the outside.`;
  warnings.add('isolation', [document.mgmt ? 'mgmt' : 'topology'], message);

  const reader = new LabReader(reading);
  for (const name of Object.keys(asMapping(topology.nodes))) reader.readNode(topology, name);
  asList(topology.links).forEach((link, index) => {
    reader.readLink(asMapping(link), ['topology', 'links', index]);
  });
  reader.readCommands();
  reader.houseUnlinked();
  const machines = [...reader.machines.values()];
  return { name: asText(document.name) ?? fallbackName, segments: reader.segments, machines };
}

import { overlaps, parseCidr } from '../../base/ipv4.ts';
import type { Loc } from '../definition/diagnostics.ts';
import { asMapping, type Mapping, valueAt } from '../definition/yaml-source.ts';
import { assignment, type Change, listAt, matchingLocs, removals, withChanges } from './change.ts';
import { pasteContainers } from './container-operations.ts';
import { editYaml } from './edit-yaml.ts';
import { gatewayFor } from './link-operations.ts';
import {
  nextFreeAddress,
  nextFreeName,
  nextFreeSubnet,
  pinnedAddresses,
  rebasedAddress,
} from './next-free.ts';
import type { Operation } from './operation.ts';
import { type Outline, type OutlineNode, outlineOf, textAt } from './outline.ts';
import { essentialReferences, interfaceLocs, optionalReferences } from './references.ts';
import { readSource } from './source.ts';
import { writtenAs } from './written-item.ts';

const SECTIONS = ['networks', 'routers', 'hosts'];

/** What a copy holds. A segment brings the hosts that are only on it; the one attack box stays. */
export function copiedNodes(outline: Outline, names: readonly string[]): OutlineNode[] {
  const chosen = new Set(names);
  const isChosen = (node: OutlineNode): boolean =>
    chosen.has(node.name) ||
    (node.role === 'host' &&
      node.interfaces.length === 1 &&
      chosen.has(node.interfaces[0]?.network ?? ''));
  return [...outline.networks, ...outline.guests].filter(
    (node) => node.role !== 'attacker' && isChosen(node),
  );
}

/** The nodes of a range.yaml as a fragment of one, with their comments and container settings. */
export function copyNodes(text: string, names: readonly string[], studio = ''): string {
  const source = readSource(text);
  const outline = outlineOf(source.data);
  const fragment: Record<string, Mapping[]> = {};
  const containers: Mapping = {};
  for (const node of copiedNodes(outline, names)) {
    const settings = valueAt(readSource(studio).data, ['containers', node.name]);
    if (settings) containers[node.name] = settings;
    // Addresses are copied as values, since they are worked out anew wherever they are pasted.
    const key = node.role === 'network' ? 'cidr' : 'interfaces';
    const resolved = { name: node.name, [key]: valueAt(outline.data, [...node.loc, key]) };
    const section = String(node.loc[0]);
    fragment[section] ??= [];
    const value = { ...(valueAt(outline.written, node.loc) as Mapping), ...resolved };
    fragment[section].push(writtenAs(source, node.loc, value));
  }
  const value = Object.keys(containers).length > 0 ? { ...fragment, containers } : fragment;
  return Object.keys(fragment).length > 0 ? editYaml('', [{ op: 'set', loc: [], value }]) : '';
}

function readFragment(text: string): Outline {
  const { attacker: _, ...rest } = asMapping(readSource(text).data);
  return outlineOf(rest);
}

/** What each node of a fragment will be called once pasted. Empty if the text is no fragment. */
export function pastedNames(outline: Outline, text: string): Map<string, string> {
  const taken = new Set(outline.nodes.keys());
  const { networks, guests } = readFragment(text);
  return new Map(
    [...networks, ...guests].map(({ name, role }) => {
      const free = nextFreeName(name, taken, role === 'network');
      taken.add(free);
      return [name, free];
    }),
  );
}

function readdress(outline: Outline, fragment: Outline): Change[] {
  const changes: Change[] = [];
  const cidrs = outline.networks.map(({ cidr }) => cidr);
  const subnets = new Map<string, [string, string]>();
  for (const { name, cidr, loc } of fragment.networks) {
    const subnet = parseCidr(cidr);
    const clashes =
      subnet && cidrs.flatMap((c) => parseCidr(c) ?? []).some((s) => overlaps(s, subnet));
    const free = clashes ? nextFreeSubnet(cidrs, subnet.prefixLength) : cidr;
    cidrs.push(free);
    subnets.set(name, [cidr, free]);
    changes.push(assignment([...loc, 'cidr'], free));
  }
  const taken = new Map(outline.networks.map(({ name }) => [name, pinnedAddresses(outline, name)]));
  for (const { role, interfaces } of fragment.guests) {
    for (const { network, ip, loc } of interfaces.filter((pinned) => pinned.ip)) {
      const pasted = subnets.get(network);
      const cidr = outline.networks.find(({ name }) => name === network)?.cidr ?? '';
      const used = taken.get(network) ?? new Set();
      const isFree = !used.has(ip) && rebasedAddress(ip, cidr, cidr) !== undefined;
      const unmoved = isFree ? ip : nextFreeAddress(cidr, role, used);
      const free = pasted ? rebasedAddress(ip, ...pasted) : unmoved;
      used.add(free);
      changes.push(assignment([...loc, 'ip'], free));
    }
  }
  return changes;
}

/** Points the fragment's references at the new names, and drops those that lead nowhere. */
function rewire(outline: Outline, fragment: Outline, names: Map<string, string>): Change[] {
  const { data } = fragment;
  const changes: Change[] = [];
  const macs = new Set(
    interfaceLocs(outline.data, 'mac').map((loc) => textAt(outline.data, loc)?.toLowerCase()),
  );
  const dropped = interfaceLocs(data, 'mac').filter((loc) =>
    macs.has(textAt(data, loc)?.toLowerCase()),
  );
  for (const { name, loc } of [...fragment.networks, ...fragment.guests]) {
    changes.push(assignment([...loc, 'name'], names.get(name)));
    if (names.get(name) !== name) dropped.push([...loc, 'hostname'], [...loc, 'fqdn']);
  }
  const follow = (loc: Loc, holder: Loc): void => {
    const name = textAt(data, loc) ?? '';
    // A pasted segment is new, so none of the range's present guests is on it.
    const staysValid = loc[0] !== 'networks' && (outline.nodes.has(name) || parseCidr(name));
    if (names.has(name)) changes.push(assignment(loc, names.get(name)));
    else if (!staysValid) dropped.push(holder);
  };
  for (const loc of essentialReferences(data)) follow(loc, loc.slice(0, -1));
  for (const loc of optionalReferences(data)) follow(loc, loc);
  return [...changes, ...removals(dropped)];
}

/** Adds a fragment's nodes, with fresh names, subnets and addresses wherever theirs are taken. */
export function pasteNodes(text: string): Operation {
  return (outline, texts) => {
    const fragment = readFragment(text);
    const names = pastedNames(outline, text);
    const fitting = [...readdress(outline, fragment), ...rewire(outline, fragment, names)];
    const fitted = withChanges(fragment.written, fitting);
    const additions = SECTIONS.flatMap((section): Change[] => {
      const values = listAt(fitted, [section]).map((value, index) =>
        writtenAs(readSource(text), [section, index], value),
      );
      return values.length > 0 ? [{ op: 'insert', loc: [section], values }] : [];
    });
    const joined = matchingLocs(fitted, 'routers.*.interfaces.*.network').map((loc) =>
      textAt(fitted, loc),
    );
    const gateways = outline.networks
      .filter(({ name }) => joined.includes(name))
      .flatMap(({ name }) => gatewayFor(outline, name));
    const studio = pasteContainers(
      readSource(texts.studio).data,
      fragment.written,
      (name) => names.get(name) ?? outline.nodes.get(name)?.name,
    );
    return { range: [...gateways, ...additions], studio };
  };
}

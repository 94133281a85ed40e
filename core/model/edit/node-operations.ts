import { StudioError } from '../../base/errors.ts';
import type { Loc } from '../definition/diagnostics.ts';
import { valueAt } from '../definition/yaml-source.ts';
import { type Change, listAt, matchingLocs, removals } from './change.ts';
import { syntaxError } from './edit-yaml.ts';
import { attachment, gatewayFor } from './link-operations.ts';
import { nextFreeSubnet, rebasedAddress } from './next-free.ts';
import type { FileRole, Operation } from './operation.ts';
import { interfacesOn, networkNamed, nodeNamed, type Outline, textAt } from './outline.ts';
import { removeFromStudio, renameInStudio } from './positions.ts';
import {
  challengeReferences,
  collectorReferences,
  essentialReferences,
  optionalReferences,
  rangeReferences,
} from './references.ts';
import { readSource } from './source.ts';

const NAME = /^[a-z0-9][a-z0-9._-]{0,62}$/;
export const ATTACK_BOX_KEYS = ['name', 'image', 'resources', 'interfaces', 'vmm', 'provisioning'];

function checkNewName(outline: Outline, name: string): void {
  if (!NAME.test(name)) {
    throw new StudioError(
      'invalid-name',
      `"${name}" cannot be a name.`,
      'Use at most 63 lowercase letters, digits, ".", "_" and "-", starting with a letter or digit.',
    );
  }
  if (outline.nodes.has(name)) {
    const hint = 'Segments and guests share one set of names. Choose another.';
    throw new StudioError('name-collision', `The name "${name}" is taken.`, hint);
  }
}

export function addingNetwork({ networks }: Outline, name: string): Change {
  const cidr = nextFreeSubnet(networks.map((network) => network.cidr));
  return { op: 'insert', loc: ['networks'], values: [{ name, cidr, mode: 'isolated' }] };
}

export function addNetwork(name: string): Operation {
  return (outline) => {
    checkNewName(outline, name);
    return { range: [addingNetwork(outline, name)] };
  };
}

export function addHost(name: string, networks: readonly string[]): Operation {
  return (outline) => {
    checkNewName(outline, name);
    const interfaces = networks.map((network) => attachment(outline, network, 'host'));
    const host = { name, os: { type: 'linux' }, image: 'debian', interfaces };
    return { range: [{ op: 'insert', loc: ['hosts'], values: [host] }] };
  };
}

export function addRouter(name: string, networks: readonly string[]): Operation {
  return (outline) => {
    checkNewName(outline, name);
    const interfaces = networks.map((network) => attachment(outline, network, 'router'));
    const gateways = networks.flatMap((network) => gatewayFor(outline, network));
    return {
      range: [{ op: 'insert', loc: ['routers'], values: [{ name, interfaces }] }, ...gateways],
    };
  };
}

/** Starts the attacker on a host, or in an attack box on a segment. */
export function placeAttacker(target: string): Operation {
  return (outline, texts) => {
    const node = nodeNamed(outline, target);
    const loc = ['attacker'];
    const changes: Change[] = valueAt(outline.data, [...loc, 'entry'])
      ? []
      : [{ op: 'set', loc: [...loc, 'entry'], value: 'external' }];
    if (node.role === 'network') {
      const value = [attachment(outline, target, 'attacker')];
      changes.push({ op: 'set', loc: [...loc, 'interfaces'], value });
      changes.push({ op: 'remove', loc, keys: ['host'] });
    } else if (node.role === 'host') {
      changes.push({ op: 'set', loc: [...loc, 'host'], value: target });
      changes.push({ op: 'remove', loc, keys: ATTACK_BOX_KEYS });
    }
    const boxes = outline.guests.filter(({ role }) => role === 'attacker' && node.role === 'host');
    const names = boxes.map(({ name }) => name);
    return { range: changes, studio: removeFromStudio(texts.studio, names) };
  };
}

/** Changes a segment's subnet. Addresses pinned in it keep their offset. */
export function setSubnet(name: string, cidr: string): Operation {
  return (outline) => {
    const network = networkNamed(outline, name);
    const rebased = interfacesOn(outline, name).flatMap(({ loc, ip }): Change[] => {
      const value = rebasedAddress(ip, network.cidr, cidr);
      return value ? [{ op: 'set', loc: [...loc, 'ip'], value }] : [];
    });
    return { range: [{ op: 'set', loc: [...network.loc, 'cidr'], value: cidr }, ...rebased] };
  };
}

function retarget(data: unknown, locs: readonly Loc[], from: string, to: string): Change[] {
  return locs
    .filter((loc) => textAt(data, loc) === from)
    .map((loc) => ({ op: 'set', loc, value: to }));
}

export function renameNode(from: string, to: string): Operation {
  return (outline, texts) => {
    checkNewName(outline, to);
    const flows = listAt(outline.data, ['defense', 'telemetry']);
    const isNamedAs = (key: string): boolean => flows.some((flow) => textAt(flow, [key]) === from);
    const asSink = isNamedAs('sink') && !isNamedAs('collector');
    const follow = (role: FileRole, find: typeof challengeReferences): Change[] => {
      const { data } = readSource(texts[role]);
      if (data === undefined) throw syntaxError(`${role}.yaml`);
      return retarget(data, find(data, asSink), from, to);
    };
    const own: Change = { op: 'set', loc: [...nodeNamed(outline, from).loc, 'name'], value: to };
    return {
      range: [own, ...retarget(outline.data, rangeReferences(outline.data), from, to)],
      challenges: follow('challenges', challengeReferences),
      collectors: follow('collectors', collectorReferences),
      studio: renameInStudio(texts.studio, from, to),
    };
  };
}

/**
 * Removes nodes, with the interfaces, rules, routes and records that name them. Goals and domains that name
 * them stay, to be reported as problems: they are the author's work and may deserve another host.
 */
export function deleteNodes(names: readonly string[]): Operation {
  return (outline, texts) => {
    const { data } = outline;
    const doomed = new Set(names);
    const isDoomed = (loc: Loc): boolean => doomed.has(textAt(data, loc) ?? '');
    const declarations = names.flatMap((name): Loc[] => {
      const { role, loc } = nodeNamed(outline, name);
      // A range always has an attacker, so only its box goes.
      return role === 'attacker' ? ATTACK_BOX_KEYS.map((key) => [...loc, key]) : [loc];
    });
    const subnets = outline.networks.filter(({ name }) => doomed.has(name)).map(({ cidr }) => cidr);
    const routes = matchingLocs(data, 'routers.*.routes.*').filter((loc) =>
      subnets.some(
        (cidr) =>
          textAt(data, [...loc, 'to']) === cidr ||
          rebasedAddress(textAt(data, [...loc, 'via']), cidr, cidr),
      ),
    );
    const range = removals([
      ...declarations,
      ...routes,
      ...essentialReferences(data)
        .filter(isDoomed)
        .map((loc) => loc.slice(0, -1)),
      ...optionalReferences(data).filter(isDoomed),
    ]);
    return { range, studio: removeFromStudio(texts.studio, [...names]) };
  };
}

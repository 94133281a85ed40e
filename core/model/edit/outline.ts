import { StudioError } from '../../base/errors.ts';
import type { Loc } from '../definition/diagnostics.ts';
import { substituteVariables } from '../definition/variables.ts';
import { asMapping, isMapping, type Mapping, valueAt } from '../definition/yaml-source.ts';
import { listAt } from './change.ts';

export interface OutlineNetwork {
  role: 'network';
  name: string;
  cidr: string;
  loc: Loc;
}

export interface OutlineInterface {
  network: string;
  ip: string | undefined;
  loc: Loc;
}

export interface OutlineGuest {
  role: 'host' | 'router' | 'attacker';
  name: string;
  interfaces: OutlineInterface[];
  loc: Loc;
}

export type OutlineNode = OutlineNetwork | OutlineGuest;

/** The named parts of a definition. It is lenient, since a range being drawn is often invalid. */
export interface Outline {
  /** The data as written. */
  written: Mapping;
  /** The same with variables substituted. */
  data: Mapping;
  networks: OutlineNetwork[];
  guests: OutlineGuest[];
  nodes: Map<string, OutlineNode>;
  foothold: string;
}

export function textAt(data: unknown, loc: Loc): string | undefined {
  const value = valueAt(data, loc);
  return value === undefined || typeof value === 'object' ? undefined : String(value);
}

export function outlineOf(document: unknown): Outline {
  const written = asMapping(document);
  const data = substituteVariables(written, []);
  const named = (key: string): { name: string; loc: Loc }[] =>
    listAt(data, [key]).flatMap((item, index) => {
      const name = textAt(item, ['name']);
      return name === undefined ? [] : [{ name, loc: [key, index] }];
    });
  const guest = (role: OutlineGuest['role'], name: string, loc: Loc): OutlineGuest => {
    const interfaces = listAt(data, [...loc, 'interfaces']).map((item, index) => ({
      network: textAt(item, ['network']) ?? '',
      ip: textAt(item, ['ip']),
      loc: [...loc, 'interfaces', index],
    }));
    return { role, name, loc, interfaces };
  };

  const networks = named('networks').map(
    (node): OutlineNetwork => ({
      ...node,
      role: 'network',
      cidr: textAt(data, [...node.loc, 'cidr']) ?? '',
    }),
  );
  const guests = [
    ...named('hosts').map(({ name, loc }) => guest('host', name, loc)),
    ...named('routers').map(({ name, loc }) => guest('router', name, loc)),
  ];
  const footholdHost = textAt(data, ['attacker', 'host']);
  const foothold = footholdHost ?? textAt(data, ['attacker', 'name']) ?? 'attacker';
  if (footholdHost === undefined && isMapping(data.attacker)) {
    guests.push(guest('attacker', foothold, ['attacker']));
  }
  // Of two with one name, the first is the one drawn.
  const nodes = new Map([...networks, ...guests].reverse().map((node) => [node.name, node]));
  return { written, data, networks, guests, nodes, foothold };
}

function notFound(kind: string, name: string): StudioError {
  return new StudioError(
    'unknown-node',
    `The text no longer has a ${kind} named "${name}".`,
    'Fix the errors listed under Problems, so that the canvas catches up with the text.',
  );
}

export function nodeNamed(outline: Outline, name: string): OutlineNode {
  const node = outline.nodes.get(name);
  if (!node) throw notFound('node', name);
  return node;
}

export function guestNamed(outline: Outline, name: string): OutlineGuest {
  const node = outline.nodes.get(name);
  if (!node || node.role === 'network') throw notFound('guest', name);
  return node;
}

export function networkNamed(outline: Outline, name: string): OutlineNetwork {
  const node = outline.nodes.get(name);
  if (node?.role !== 'network') throw notFound('segment', name);
  return node;
}

export function interfacesOn(outline: Outline, network: string): OutlineInterface[] {
  return outline.guests.flatMap((guest) => guest.interfaces.filter((i) => i.network === network));
}

export function routersOn(outline: Outline, network: string): OutlineGuest[] {
  return outline.guests.filter(
    ({ role, interfaces }) => role === 'router' && interfaces.some((i) => i.network === network),
  );
}

/** The node whose declaration holds a location. */
export function nodeHolding(outline: Outline, [section, index]: Loc): OutlineNode | undefined {
  return [...outline.networks, ...outline.guests].find(
    ({ loc }) => loc[0] === section && (loc.length === 1 || loc[1] === index),
  );
}

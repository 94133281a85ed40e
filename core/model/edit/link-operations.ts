import { StudioError } from '../../base/errors.ts';
import type { Loc } from '../definition/diagnostics.ts';
import { valueAt } from '../definition/yaml-source.ts';
import { assignment, type Change, removals } from './change.ts';
import { containerChanges, keyRenaming, sharingNetwork } from './container-operations.ts';
import { nextFreeAddress, pinnedAddresses } from './next-free.ts';
import type { Operation } from './operation.ts';
import {
  guestNamed,
  interfacesOn,
  networkNamed,
  type Outline,
  type OutlineGuest,
  routersOn,
  textAt,
} from './outline.ts';
import { readSource } from './source.ts';

/**
 * A new interface. Where hosts pin their addresses, it is pinned too; where the planner gives any
 * out, it is left to the planner, since a pin could take the address that one of those now gets.
 */
export function attachment(
  outline: Outline,
  network: string,
  role: OutlineGuest['role'],
): { network: string; ip?: string } {
  const { cidr } = networkNamed(outline, network);
  const peers = interfacesOn(outline, network).filter(
    ({ loc }) => role !== 'host' || loc[0] === 'hosts',
  );
  const pins = peers.length > 0 && peers.every(({ ip }) => ip !== undefined);
  const ip = pins ? nextFreeAddress(cidr, role, pinnedAddresses(outline, network)) : undefined;
  return ip ? { network, ip } : { network };
}

/** A second router would make a segment's gateway ambiguous, so the first is named as it. */
export function gatewayFor(outline: Outline, network: string): Change[] {
  const loc = [...networkNamed(outline, network).loc, 'gateway'];
  const [first] = routersOn(outline, network);
  if (!first || valueAt(outline.data, loc) !== undefined) return [];
  return [{ op: 'set', loc, value: first.name }];
}

function namedAsGateway(outline: Outline, router: string, network: string): Loc[] {
  const loc = [...(outline.nodes.get(network)?.loc ?? []), 'gateway'];
  return textAt(outline.data, loc) === router ? [loc] : [];
}

function checkNotAttached(guest: OutlineGuest, network: string): void {
  if (!guest.interfaces.some((attached) => attached.network === network)) return;
  const message = `${guest.name} is already on ${network}.`;
  throw new StudioError('duplicate-attachment', message, 'A guest has one interface a segment.');
}

export function connect(name: string, network: string): Operation {
  return (outline) => {
    const guest = guestNamed(outline, name);
    checkNotAttached(guest, network);
    const values = [attachment(outline, network, guest.role)];
    const gateway = guest.role === 'router' ? gatewayFor(outline, network) : [];
    return { range: [{ op: 'insert', loc: [...guest.loc, 'interfaces'], values }, ...gateway] };
  };
}

export function disconnect(name: string, network: string): Operation {
  return (outline, texts) => {
    const interfaces = guestNamed(outline, name).interfaces.filter((i) => i.network === network);
    const studio = readSource(texts.studio).data;
    const named = [['containers', name, 'interface_names', network]];
    return {
      range: removals([
        ...interfaces.map(({ loc }) => loc),
        ...namedAsGateway(outline, name, network),
      ]),
      studio: containerChanges(studio, removals(named.filter((loc) => valueAt(studio, loc)))),
    };
  };
}

/** Plugs a guest's interface into another segment. Guests that share it go too. */
export function reconnect(name: string, from: string, to: string): Operation {
  return (outline, texts) => {
    const studio = readSource(texts.studio).data;
    const moved = sharingNetwork(studio, name).filter((one) => outline.nodes.has(one));
    const range = moved.flatMap((one, index) => {
      const guest = guestNamed(outline, one);
      const old = guest.interfaces.find(({ network }) => network === from);
      if (!old) return [];
      checkNotAttached(guest, to);
      const ip = index === 0 ? attachment(outline, to, guest.role).ip : undefined;
      const gateways =
        guest.role === 'router'
          ? [...removals(namedAsGateway(outline, one, from)), ...gatewayFor(outline, to)]
          : [];
      return [
        assignment([...old.loc, 'network'], to),
        assignment([...old.loc, 'ip'], ip),
        ...gateways,
      ];
    });
    return {
      range,
      studio: moved.flatMap((one) =>
        keyRenaming(studio, ['containers', one, 'interface_names'], from, to),
      ),
    };
  };
}

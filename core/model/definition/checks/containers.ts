import type { ContainerSettings } from '../container-schema.ts';
import { type Finding, quote } from '../diagnostics.ts';
import { isAttached } from '../guests.ts';
import type { Range } from '../schema.ts';
import { CheckContext } from './context.ts';

type Containers = Record<string, ContainerSettings>;

/** The guests in an order in which each follows those that it waits for. Any in a circle are left out. */
export function startOrder(containers: Containers): string[] {
  const waiting = new Map<string, number>();
  const followers = new Map<string, string[]>();
  for (const [name, { depends_on = {}, network_of }] of Object.entries(containers)) {
    const awaited = [...Object.keys(depends_on), ...(network_of ? [network_of] : [])];
    const known = awaited.filter((other) => Object.hasOwn(containers, other));
    waiting.set(name, known.length);
    for (const other of known) {
      if (!followers.has(other)) followers.set(other, []);
      followers.get(other)?.push(name);
    }
  }
  const order = [...waiting].flatMap(([name, count]) => (count === 0 ? name : []));
  for (const name of order) {
    for (const follower of followers.get(name) ?? []) {
      waiting.set(follower, (waiting.get(follower) ?? 0) - 1);
      if (waiting.get(follower) === 0) order.push(follower);
    }
  }
  return order;
}

function checkSharedNetwork(context: CheckContext, containers: Containers, name: string): void {
  const owner = containers[name]?.network_of;
  const loc = ['containers', name, 'network_of'];
  if (owner === undefined) return;
  if (!context.expectName('unknown-container-guest', loc, 'guest', owner, context.guestsByName))
    return;
  const further = containers[owner]?.network_of;
  if (further !== undefined && owner !== name) {
    const message = `${quote(owner)} has no network of its own: it shares that of ${quote(further)}.`;
    context.error('shared-network-invalid', loc, message, `Name ${quote(further)} instead.`);
  } else if (context.guestsByName.get(name)?.role === 'router') {
    const message = `The router ${quote(name)} needs interfaces of its own.`;
    context.error('shared-network-invalid', loc, message, 'Remove "network_of".');
  }
}

function checkInterfaceNames(context: CheckContext, name: string, given: ContainerSettings): void {
  const guest = context.guestsByName.get(name);
  const names = new Map(Object.entries(given.interface_names ?? {}));
  const loc = ['containers', name, 'interface_names'];
  for (const network of names.keys()) {
    if (isAttached(guest, network)) continue;
    const message = `${quote(name)} is not on the network ${quote(network)}, so this name is not used.`;
    context.warn('interface-name-unused', [...loc, network], message, 'Remove it.');
  }
  const devices = guest?.interfaces.map(({ network }, at) => names.get(network) ?? `eth${at}`);
  const repeated = devices?.find((device, at) => devices.indexOf(device) < at);
  if (repeated === undefined) return;
  const message = `${quote(name)} would have two interfaces named ${quote(repeated)}.`;
  context.error('duplicate-interface-name', loc, message, 'Give each interface a name of its own.');
}

/** What `containers` says of the range's guests, against the range. */
export function checkContainers(range: Range, containers: Containers, findings: Finding[]): void {
  const context = new CheckContext(range, findings);
  const expectGuest = (name: string, ...loc: string[]): boolean =>
    context.expectName(
      'unknown-container-guest',
      ['containers', ...loc],
      'guest',
      name,
      context.guestsByName,
    );
  for (const [name, settings] of Object.entries(containers)) {
    if (!expectGuest(name, name)) continue;
    for (const other of Object.keys(settings.depends_on ?? {}))
      expectGuest(other, name, 'depends_on', other);
    checkSharedNetwork(context, containers, name);
    checkInterfaceNames(context, name, settings);
  }
  const ordered = new Set(startOrder(containers));
  const stuck = Object.keys(containers).filter((name) => !ordered.has(name));
  if (stuck[0] === undefined) return;
  const message = `These guests wait in a circle, or for one that does: ${stuck.slice(0, 10).join(', ')}.`;
  const hint = 'Remove one of their "depends_on" entries.';
  context.error('dependency-cycle', ['containers', stuck[0]], message, hint);
}

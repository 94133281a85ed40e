/** What `containers` in range.studio.yaml changes in a plan. */
import type { ContainerSettings } from '../definition/container-schema.ts';
import type { PlanGuest, PlanInterface } from './types.ts';

/** The guest that owns the network stack which this one uses. */
export function stackOf({ name, network_of }: Pick<PlanGuest, 'name' | 'network_of'>): string {
  return network_of ?? name;
}

/** Before names and rules are resolved, so that they see the addresses which guests really have. */
export function applyInterfaceSettings(
  interfaces: Map<string, PlanInterface[]>,
  containers: Map<string, ContainerSettings>,
): void {
  for (const [name, { interface_names, network_of }] of containers) {
    const names = new Map(Object.entries(interface_names ?? {}));
    for (const attachment of interfaces.get(name) ?? [])
      attachment.device = names.get(attachment.network) ?? attachment.device;
    const shared = network_of && interfaces.get(network_of);
    if (shared) interfaces.set(name, shared);
  }
}

/** Gives each guest that shares another's stack what that one has. */
export function shareStacks(guests: PlanGuest[]): void {
  const byName = new Map(guests.map((guest) => [guest.name, guest]));
  for (const guest of guests) {
    const owner = guest.network_of && byName.get(guest.network_of);
    if (!owner) continue;
    const { hostname, interfaces, routes, resolvers, search } = owner;
    Object.assign(guest, structuredClone({ hostname, interfaces, routes, resolvers, search }));
  }
}

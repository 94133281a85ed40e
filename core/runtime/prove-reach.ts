import { StudioError } from '../base/errors.ts';
import { formatService, type Service } from '../base/service.ts';
import type { ProvenFlow } from '../format/run/events.ts';
import { interestingServices } from '../model/plan/port-classes.ts';
import { reach } from '../model/plan/reach.ts';
import type { PlanGuest } from '../model/plan/types.ts';
import type { LiveRange } from './live-range.ts';

/** Each TCP flow from one guest holds a socket while it is tried. */
const MAX_FLOWS_FROM_A_GUEST = 1000;

export interface ProofScope {
  from?: string;
  to?: string;
  /** Single ports or ICMP. Omitted, one on each side of every rule's edges. */
  services?: Service[];
}

export interface Proof {
  flows: ProvenFlow[];
  /** UDP ports held by a program of the guest's own, and opaque or ended guests: none need answer us. */
  untested: { to: string; service: string }[];
}

/** Tries flows for real, and sets each beside the plan's prediction. */
export async function proveReach(range: LiveRange, scope: ProofScope = {}): Promise<Proof> {
  const { plan } = range;
  const pick = (name?: string): PlanGuest[] =>
    name === undefined ? plan.guests : [range.guest(name).plan];
  const ended = await range.endedGuests();
  const isProbeable = ({ name, machine }: PlanGuest): boolean =>
    !machine?.opaque && !ended.has(name);
  // Asked for by name, an opaque source is refused by its channel.
  const sources = pick(scope.from).filter(
    (guest) => scope.from !== undefined || isProbeable(guest),
  );
  const destinations = pick(scope.to).filter(isProbeable);
  const services = new Map(
    (scope.services ?? interestingServices(plan)).map((each) => [formatService(each), each]),
  );
  if (
    destinations.flatMap(({ interfaces }) => interfaces).length * services.size >
    MAX_FLOWS_FROM_A_GUEST
  ) {
    const message = `A proof may try ${MAX_FLOWS_FROM_A_GUEST} flows from each guest, and this one needs more.`;
    throw new StudioError('proof-too-large', message, 'Name a destination or a service.');
  }
  const names = [...services.keys()];
  const results = await range.tryFlows({ sources, destinations, services: names });
  const untested = pick(scope.to)
    .filter((guest) => !isProbeable(guest))
    .flatMap((to) => names.map((service) => ({ to: to.name, service })));
  const proof: Proof = { flows: [], untested };
  for (const to of destinations) {
    for (const [name, service] of services) {
      if (service.protocol === 'udp' && results.isBusy(to, name)) {
        proof.untested.push({ to: to.name, service: name });
        continue;
      }
      for (const from of sources.filter((guest) => guest.name !== to.name)) {
        const observed = results.hasReached(from, to, name);
        const predicted = reach(plan, from.name, to.name, service).allowed;
        proof.flows.push({ from: from.name, to: to.name, service: name, predicted, observed });
      }
    }
  }
  return proof;
}

import { readFile } from 'node:fs/promises';
import { StudioError } from '../errors.ts';
import { shippedPath } from '../installation.ts';
import { interestingServices, reach } from '../plan/reach.ts';
import { formatService } from '../plan/service.ts';
import type { PlanGuest, Service } from '../plan/types.ts';
import type { LiveRange } from './live-range.ts';
import { inNetworkOf } from './network/wiring-helper.ts';
import type { ProvenFlow } from './run-events.ts';
import { feed, quote } from './shell-text.ts';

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
  /** UDP ports held by a program of the guest's own, which need not answer us. */
  untested: { to: string; service: string }[];
}

/**
 * Tries flows for real and sets each beside the plan's prediction. Both ends are our own programs,
 * placed in the guests' network namespaces, so it works whatever their images hold.
 */
export async function proveReach(range: LiveRange, scope: ProofScope = {}): Promise<Proof> {
  const { plan } = range;
  const pick = (name?: string): PlanGuest[] =>
    name === undefined ? plan.guests : [range.guest(name).plan];
  const [sources, destinations] = [pick(scope.from), pick(scope.to)];
  const services = new Map(
    (scope.services ?? interestingServices(plan)).map((each) => [formatService(each), each]),
  );
  const addressesOf = (guest: PlanGuest): string[] => guest.interfaces.map(({ ip }) => ip);
  if (destinations.flatMap(addressesOf).length * services.size > MAX_FLOWS_FROM_A_GUEST) {
    const message = `A proof may try ${MAX_FLOWS_FROM_A_GUEST} flows from each guest, and this one needs more.`;
    throw new StudioError('proof-too-large', message, 'Name a destination or a service.');
  }
  const probe = await readFile(shippedPath('recipes', 'images', 'tools', 'probe.pl'), 'utf8');
  const runProbe = async ({ name }: PlanGuest, output: string, args: string[]): Promise<string> =>
    inNetworkOf(await range.guest(name).target(), [
      `perl /probe.pl ${args.map(quote).join(' ')} >/${output}.${name}`,
    ]);
  const inBackground = (scripts: string[]): string =>
    scripts.map((script) => `(${script}) >>/errors 2>&1 &`).join('\n');
  const ports = [...services.keys()].filter((name) => name !== 'icmp').join(',');
  const answerers = await Promise.all(
    destinations.map((to) => runProbe(to, 'answer', ['answer', addressesOf(to).join(','), ports])),
  );
  const callers = await Promise.all(
    sources.map((from) => {
      const addresses = destinations.filter((to) => to !== from).flatMap(addressesOf);
      return runProbe(from, 'try', [
        'try',
        ...addresses.flatMap((ip) => [...services.keys()].map((name) => `${ip}:${name}`)),
      ]);
    }),
  );

  const output = await range.withWiringHelper(async (shell) => {
    await shell.run(`${feed([probe], 'cat >/probe.pl')}\n: >/errors\n${inBackground(answerers)}
      until [ "$(cat /answer.* 2>/dev/null | grep -c ready)" = ${answerers.length} ] || [ -s /errors ]; do sleep 0.05; done`);
    return shell.run(
      `${inBackground(callers)}\nwait\n! grep . /errors || exit 1\ngrep -H . /answer.* /try.*`,
    );
  });
  const seen = new Set(output.split('\n'));
  const proof: Proof = { flows: [], untested: [] };
  for (const to of destinations) {
    for (const [name, service] of services) {
      if (service.protocol === 'udp' && seen.has(`/answer.${to.name}:busy ${name}`)) {
        proof.untested.push({ to: to.name, service: name });
        continue;
      }
      for (const from of sources.filter((guest) => guest !== to)) {
        const observed = addressesOf(to).some((ip) => seen.has(`/try.${from.name}:${ip}:${name}`));
        const predicted = reach(plan, from.name, to.name, service).allowed;
        proof.flows.push({ from: from.name, to: to.name, service: name, predicted, observed });
      }
    }
  }
  return proof;
}

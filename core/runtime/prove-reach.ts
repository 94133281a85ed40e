import { setMaxListeners } from 'node:events';
import { readFile } from 'node:fs/promises';
import { StudioError } from '../base/errors.ts';
import { shippedPath } from '../base/installation.ts';
import { formatService, type Service } from '../base/service.ts';
import { feed, quote } from '../base/shell-text.ts';
import { allFinished } from '../base/waiting.ts';
import type { ProvenFlow } from '../format/run/events.ts';
import { interestingServices, reach } from '../model/plan/reach.ts';
import type { PlanGuest } from '../model/plan/types.ts';
import type { LiveRange } from './docker/docker-range.ts';
import { endedGuests } from './docker/ended.ts';
import { inNetworkOf } from './docker/helpers/wiring-helper.ts';
import { answerInVm, tryInVm } from './docker/probes/vm-probe.ts';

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

interface Probe {
  guest: PlanGuest;
  args: string[];
}

/** Every line that the probes printed, as `/answer.GUEST:LINE` or `/try.GUEST:LINE`. */
async function runProbes(
  range: LiveRange,
  probes: Record<'answer' | 'try', Probe[]>,
): Promise<Set<string>> {
  const seen = new Set<string>();
  const over = new AbortController();
  setMaxListeners(0, over.signal);
  const inContainers = (mode: keyof typeof probes): Promise<string[]> =>
    Promise.all(
      probes[mode]
        .filter(({ guest }) => guest.kind !== 'vm')
        .map(async ({ guest: { name }, args }) => {
          const command = `perl /probe.pl ${args.map(quote).join(' ')} >/${mode}.${name}`;
          return `(${inNetworkOf(await range.guest(name).target(), [command])}) >>/errors 2>&1 &`;
        }),
    );
  const inVms = (mode: keyof typeof probes, run: typeof answerInVm): Promise<void>[] =>
    probes[mode]
      .filter(({ guest }) => guest.kind === 'vm')
      .map(async ({ guest: { name }, args }) => {
        const lines = await run(range.guest(name).channel, args, over.signal);
        for (const line of lines) seen.add(`/${mode}.${name}:${line}`);
      });

  const probe = await readFile(shippedPath('recipes', 'images', 'tools', 'probe.pl'), 'utf8');
  const [answerers, callers] = await Promise.all([inContainers('answer'), inContainers('try')]);
  try {
    await allFinished(inVms('answer', answerInVm));
    await range.withWiringHelper(async (shell) => {
      await shell.run(`${feed([probe], 'cat >/probe.pl')}\n: >/errors\n${answerers.join('\n')}
      until [ "$(cat /answer.* 2>/dev/null | grep -c ready)" = ${answerers.length} ] || [ -s /errors ]; do sleep 0.05; done`);
      const tried = shell
        .run(
          `${callers.join('\n')}\nwait\n! grep . /errors || exit 1\ngrep -sH . /answer.* /try.* || true`,
        )
        .then((output) => {
          for (const line of output.split('\n')) seen.add(line);
        });
      await allFinished([tried, ...inVms('try', tryInVm)]);
    });
  } finally {
    over.abort();
  }
  return seen;
}

/**
 * Tries flows for real and sets each beside the plan's prediction. Both ends are our own programs,
 * placed in a container's network or brought along by a VM's agent, so it works whatever images hold.
 */
export async function proveReach(range: LiveRange, scope: ProofScope = {}): Promise<Proof> {
  const { plan } = range;
  const pick = (name?: string): PlanGuest[] =>
    name === undefined ? plan.guests : [range.guest(name).plan];
  const ended = await endedGuests(range);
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
  const addressesOf = (guest: PlanGuest): string[] => guest.interfaces.map(({ ip }) => ip);
  if (destinations.flatMap(addressesOf).length * services.size > MAX_FLOWS_FROM_A_GUEST) {
    const message = `A proof may try ${MAX_FLOWS_FROM_A_GUEST} flows from each guest, and this one needs more.`;
    throw new StudioError('proof-too-large', message, 'Name a destination or a service.');
  }
  const names = [...services.keys()];
  const ports = names.filter((name) => name !== 'icmp').join(',');
  const seen = await runProbes(range, {
    answer: destinations.map((guest) => ({
      guest,
      args: ['answer', addressesOf(guest).join(','), ports],
    })),
    try: sources.map((guest) => {
      const addresses = destinations.filter((to) => to !== guest).flatMap(addressesOf);
      return {
        guest,
        args: ['try', ...addresses.flatMap((ip) => names.map((name) => `${ip}:${name}`))],
      };
    }),
  });
  const untested = pick(scope.to)
    .filter((guest) => !isProbeable(guest))
    .flatMap((to) => names.map((service) => ({ to: to.name, service })));
  const proof: Proof = { flows: [], untested };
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

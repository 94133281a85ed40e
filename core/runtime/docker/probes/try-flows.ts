import { setMaxListeners } from 'node:events';
import { readFile } from 'node:fs/promises';
import { shippedPath } from '../../../base/installation.ts';
import { feed, quote } from '../../../base/shell-text.ts';
import { allFinished } from '../../../base/waiting.ts';
import type { PlanGuest } from '../../../model/plan/types.ts';
import type { FlowResults, FlowTrial } from '../../probes.ts';
import type { DockerGuest } from '../docker-guest.ts';
import type { HelperShell } from '../helpers/helper-shell.ts';
import { inNetworkOf } from '../helpers/wiring-helper.ts';
import { answerInVm, tryInVm } from './vm-probe.ts';

interface ProbedRange {
  guest(name: string): DockerGuest;
  withWiringHelper<T>(work: (shell: HelperShell) => Promise<T>): Promise<T>;
}

interface Probe {
  guest: PlanGuest;
  args: string[];
}

/** Every line that the probes printed, as `/answer.GUEST:LINE` or `/try.GUEST:LINE`. */
async function runProbes(
  range: ProbedRange,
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

/** Our programs are placed in a container's network, or brought along by a VM's agent. */
export async function tryFlows(
  range: ProbedRange,
  { sources, destinations, services }: FlowTrial,
): Promise<FlowResults> {
  const addressesOf = (guest: PlanGuest): string[] => guest.interfaces.map(({ ip }) => ip);
  const ports = services.filter((name) => name !== 'icmp').join(',');
  const seen = await runProbes(range, {
    answer: destinations.map((guest) => ({
      guest,
      args: ['answer', addressesOf(guest).join(','), ports],
    })),
    try: sources.map((guest) => {
      const addresses = destinations.filter((to) => to.name !== guest.name).flatMap(addressesOf);
      return {
        guest,
        args: ['try', ...addresses.flatMap((ip) => services.map((name) => `${ip}:${name}`))],
      };
    }),
  });
  return {
    hasReached: (from, to, service) =>
      addressesOf(to).some((ip) => seen.has(`/try.${from.name}:${ip}:${service}`)),
    isBusy: (to, service) => seen.has(`/answer.${to.name}:busy ${service}`),
  };
}

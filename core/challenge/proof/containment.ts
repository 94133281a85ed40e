import { formatIp, subnetOf } from '../../base/ipv4.ts';
import type { CheckResult, ContainmentCheck } from '../../format/build/manifest.ts';
import type { Plan, PlanGuest, PlanNetwork } from '../../model/plan/types.ts';
import type { LiveRange } from '../../runtime/live-range.ts';
import type { SweepAnswer, SweepTarget } from '../../runtime/probes.ts';

const DNS_PORT = 53;
const SWEPT_PORTS = [
  ...Array.from({ length: 1024 }, (_, index) => index + 1),
  ...[1337, 3128, 4444, 5000, 8000, 8080, 8443, 9001],
];
const SHOWN_ANSWERS = 8;

export interface ContainmentProbe {
  check: ContainmentCheck;
  from: string;
  targets: SweepTarget[];
}

function attackerSurface(plan: Plan, attacker: PlanGuest, ended: Set<string>): ContainmentProbe {
  const shared = (guest: PlanGuest): string[] =>
    attacker.interfaces
      .filter(({ network }) => guest.interfaces.some((other) => other.network === network))
      .map(({ ip }) => ip);
  const neighbour = plan.guests.find(
    (guest) =>
      guest !== attacker &&
      !ended.has(guest.name) &&
      guest.os === 'linux' &&
      !guest.machine?.opaque &&
      shared(guest).length > 0,
  );
  return {
    check: 'attacker-surface',
    from: (neighbour ?? attacker).name,
    targets: (neighbour ? shared(neighbour) : []).map((address) => ({
      address,
      ports: SWEPT_PORTS,
    })),
  };
}

function serviceTargets({ service_address: address, dns }: PlanNetwork): SweepTarget[] {
  const ports = SWEPT_PORTS.filter((port) => port !== DNS_PORT || !dns.served);
  return address ? [{ address, ports }] : [];
}

function silentTargets(plan: Plan, network: PlanNetwork): SweepTarget[] {
  if (network.service_address) return [];
  const held = new Set(plan.guests.flatMap(({ interfaces }) => interfaces.map(({ ip }) => ip)));
  const { first, last } = subnetOf(network.cidr);
  return [formatIp(first + 1), formatIp(last - 1)]
    .filter((address) => !held.has(address))
    .map((address) => ({ address, ports: [DNS_PORT], ping: true }));
}

/** What the containment stage tries. A range with no attack box of its own has no such stage. */
export function containmentProbes(plan: Plan, ended = new Set<string>()): ContainmentProbe[] {
  const attacker = plan.guests.find(({ role }) => role === 'attacker');
  if (!attacker) return [];
  const from = attacker.name;
  const networks = plan.networks.filter(({ name }) =>
    attacker.interfaces.some(({ network }) => network === name),
  );
  return [
    attackerSurface(plan, attacker, ended),
    { check: 'hypervisor-endpoint', from, targets: networks.flatMap(serviceTargets) },
    {
      check: 'segment-silence',
      from,
      targets: networks.flatMap((each) => silentTargets(plan, each)),
    },
  ];
}

function probeResult(
  { check, from, targets }: ContainmentProbe,
  answers: SweepAnswer[],
): CheckResult {
  const addresses = targets.map(({ address }) => address);
  // Where nobody should hold the address, even a reset is an answer.
  const found = answers
    .filter(({ address }) => addresses.includes(address))
    .filter(({ state }) => state === 'open' || check === 'segment-silence')
    .map(({ address, service }) => `${address} ${service}`)
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
  const more = found.length > SHOWN_ANSWERS ? ` and ${found.length - SHOWN_ANSWERS} more` : '';
  const detail =
    found.length > 0
      ? `"${from}" was answered by ${found.slice(0, SHOWN_ANSWERS).join(', ')}${more}`
      : targets.length > 0
        ? `nothing at ${addresses.join(', ')} is open to "${from}"`
        : 'nothing to try';
  return { check, challenge: null, ok: found.length === 0, detail };
}

/** Shows that the range offers nothing on the attack box, and that we offer the attack box nothing. */
export async function checkContainment(range: LiveRange): Promise<CheckResult[]> {
  const probes = containmentProbes(range.plan, await range.endedGuests());
  const answers = new Map<string, SweepAnswer[]>();
  await range.inspect(async (inspector) => {
    // One sweep from each guest, so that its checks share one wait.
    for (const guest of new Set(probes.map(({ from }) => from))) {
      const targets = probes.flatMap((probe) => (probe.from === guest ? probe.targets : []));
      answers.set(guest, await inspector.sweepPorts(guest, targets));
    }
  });
  return probes.map((probe) => probeResult(probe, answers.get(probe.from) ?? []));
}

/**
 * Rules that go by the bridge port a frame came in on, which no guest can forge. nftables' bridge
 * family sees both ports of a frame. WSL2's kernel lacks it, so there the netdev family marks each
 * frame at the port it enters by, and reads the mark at the port it would leave by. Either way a
 * frame that is kept from a port is still captured.
 */
import { StudioError } from '../../../base/errors.ts';
import { feed } from '../../../base/shell-text.ts';
import { GATEWAY_MAC_PREFIX } from '../../../format/receipt/policy.ts';
import { stackOf } from '../../../model/plan/containers.ts';
import { footholdAddress } from '../../../model/plan/egress.ts';
import { chain } from '../../../model/plan/firewall.ts';
import type { Plan, PlanNetwork } from '../../../model/plan/types.ts';
import type { ProbeRoute } from '../../probes.ts';
import type { Devices } from './devices.ts';

/** `ingress` is the netdev family before Linux 5.16, which sees no frame leave. */
const PORT_FILTERS = ['bridge', 'netdev', 'ingress', 'none'] as const;
type PortFilter = (typeof PORT_FILTERS)[number];

/** It would pass for an answer from outside, so it is dropped before it is captured. */
const DROP_FORGED_GATEWAY = `ether saddr & ff:ff:ff:ff:00:00 == ${GATEWAY_MAC_PREFIX}:00:00 drop`;

/** Takes the place of any table of that name. */
function table(family: string, name: string, chains: string[]): string[] {
  const it = `table ${family} ${name}`;
  return [`add ${it}`, `delete ${it}`, `${it} {`, ...chains, '}'];
}

function portTable(port: string, hook: 'ingress' | 'egress', rules: string[]): string[] {
  const opening = `type filter hook ${hook} device "${port}" priority 0; policy accept;`;
  return table('netdev', port, ['chain guard {', opening, ...rules, '}']);
}

function load(lines: string[]): string[] {
  return lines.length > 0 ? [feed(lines, 'nft -f -')] : [];
}

/** Shell text that loads these bridge chains if it can, and prints the best `PortFilter` there is. */
export function findPortFilter(bridgeChains: string[]): string {
  const loads = (lines: string[]): string => feed(lines, 'nft -f - 2>/dev/null');
  const has = (hook: 'ingress' | 'egress'): string =>
    loads([...portTable('lo', hook, []), 'delete table netdev lo']);
  return `if ${loads(table('bridge', 'range', bridgeChains))}; then echo bridge
elif ${has('egress')}; then echo netdev
elif ${has('ingress')}; then echo ingress
else echo none; fi`;
}

/** Reads what `findPortFilter` printed. */
export function portFilterIn(output: string): PortFilter {
  const last = output.trim().split('\n').at(-1);
  return PORT_FILTERS.find((filter) => filter === last) ?? 'none';
}

/** Whether it can keep one port's frames from another. */
export const guardsExits = (filter: PortFilter): boolean =>
  filter === 'bridge' || filter === 'netdev';

export class PortGuards {
  /** What the script of `start` printed. */
  filter: PortFilter = 'bridge';
  readonly #plan: Plan;
  readonly #devices: Devices;

  constructor(plan: Plan, devices: Devices) {
    this.#plan = plan;
    this.#devices = devices;
  }

  /** For the fabric's network, before it has any guest. */
  start(): string {
    const { networks } = this.#plan;
    const gateways = networks.map(({ name }) => `"${this.#devices.servicePort(name)}"`).join(', ');
    const exits = networks.flatMap((network) =>
      onBridge(this.#devices.servicePort(network.name), this.#toService(network)),
    );
    return findPortFilter([
      ...chain('prerouting', 'accept', [`iifname != { ${gateways} } ${DROP_FORGED_GATEWAY}`]),
      ...(exits.length > 0 ? chain('forward', 'accept', exits) : []),
    ]);
  }

  /** The service address trusts the foothold's address, so a way out is never left unguarded. */
  requireFor(uplinked: string[], hint: string): void {
    if (guardsExits(this.filter)) return;
    const open = this.#plan.networks.find(
      (network) => uplinked.includes(network.name) && this.#toService(network).length > 0,
    );
    if (!open) return;
    throw new StudioError(
      'uplink-unavailable',
      `The engine's kernel cannot filter by bridge port, so the foothold could leave "${open.name}" under another guest's address.`,
      `${hint} Or pass \`--uplink-network none\`.`,
    );
  }

  /** For a new port, before it is up. The bridge family's rules were there before it. */
  plug(port: string, networkName: string): string[] {
    if (this.filter === 'bridge' || this.filter === 'none') return [];
    if (port !== this.#devices.servicePort(networkName)) {
      const mark = `meta mark set ${this.#devices.markOf(port)}`;
      return load(portTable(port, 'ingress', [DROP_FORGED_GATEWAY, mark]));
    }
    const network = this.#plan.networks.find(({ name }) => name === networkName);
    const rules = network && this.filter === 'netdev' ? this.#toService(network) : [];
    return rules.length > 0 ? load(portTable(port, 'egress', rules)) : [];
  }

  /** Lets only the guest that holds an address answer the prober from it. */
  proberAnswers(probed: ProbeRoute[]): string[] {
    const exits = [...new Set(probed.map(({ network }) => network.name))].map((name) => {
      const admitted = probed
        .filter(({ network }) => network.name === name)
        .flatMap(({ ip }) =>
          this.#plan.guests
            .filter(({ interfaces }) =>
              interfaces.some((on) => on.ip === ip && on.network === name),
            )
            .map((guest) => this.#from(stackOf(guest), name))
            .map((from) => `${from} ether type ip ip saddr ${ip} accept`),
        );
      const rules = ['ether type arp accept', ...new Set(admitted), 'drop'];
      return { port: this.#devices.proberPort(name), rules };
    });
    if (this.filter === 'netdev')
      return load(exits.flatMap(({ port, rules }) => portTable(port, 'egress', rules)));
    const forward = exits.flatMap(({ port, rules }) => onBridge(port, rules));
    return load(table('bridge', 'prober', chain('forward', 'accept', forward)));
  }

  /** Ties the foothold's address to its port. By list, as a tagged frame would slip past a deny. */
  #toService(network: PlanNetwork): string[] {
    const address = footholdAddress(this.#plan, network);
    if (!address || !network.service_address || network.mode === 'isolated') return [];
    const from = (test: '==' | '!='): string =>
      this.#from(this.#plan.foothold.guest, network.name, test);
    return [
      'ether type arp accept',
      `${from('==')} ether type ip ip saddr { ${address}, 0.0.0.0 } accept`,
      `${from('!=')} ether type ip ip saddr != ${address} accept`,
      'drop',
    ];
  }

  #from(guest: string, network: string, test: '==' | '!=' = '=='): string {
    const port = this.#devices.guestPort(guest, network);
    return this.filter === 'bridge'
      ? `iifname ${test} "${port}"`
      : `meta mark ${test} ${this.#devices.markOf(port)}`;
  }
}

function onBridge(exit: string, rules: string[]): string[] {
  return rules.map((rule) => `oifname "${exit}" ${rule}`);
}

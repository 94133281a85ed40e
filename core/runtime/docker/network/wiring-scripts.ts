import { feed } from '../../../base/shell-text.ts';
import { GATEWAY_MAC_PREFIX } from '../../../format/receipt/policy.ts';
import { stackOf } from '../../../model/plan/containers.ts';
import {
  ENGINE_HOST_SET,
  footholdAddress,
  footholdPortRules,
  SEGMENT_DEVICE,
  serviceRuleset,
} from '../../../model/plan/egress.ts';
import { chain, routerRuleset } from '../../../model/plan/firewall.ts';
import type { Plan, PlanGuest, PlanNetwork } from '../../../model/plan/types.ts';
import { inNetworkOf, requireRunning, type Target } from '../helpers/wiring-helper.ts';
import { Devices } from './devices.ts';

/** Kernels differ in which settings exist; a missing one is a feature that is off already. */
function settings(values: Record<string, number>): string[] {
  return Object.entries(values).map(
    ([name, value]) => `for f in /proc/sys/net/${name}; do [ ! -e $f ] || echo ${value} >$f; done`,
  );
}

/** A new namespace inherits these from the engine's host, and a range must not depend on that. */
function stackSettings(forwards: boolean): string[] {
  return settings({
    'ipv6/conf/default/disable_ipv6': 1,
    'ipv4/ip_forward': Number(forwards),
    'ipv4/conf/*/rp_filter': 0,
    'ipv4/conf/*/send_redirects': 0,
    'ipv4/conf/*/accept_redirects': 0,
    'ipv4/conf/*/arp_ignore': 0,
    'ipv4/conf/*/proxy_arp': 0,
  });
}

function ruleset(lines: string[]): string[] {
  return lines.length > 0 ? [feed(lines, 'nft -f -')] : [];
}

/** Both the engine's namespace, which its shim for this container is in, and the machine's first. */
function nameEngineHost({ pid }: Target): string {
  const parent = `$(sed -n 's/^PPid:\\s*//p' /proc/${pid}/status)`;
  return `tables=$(cat /proc/1/net/fib_trie /proc/${parent}/net/fib_trie)
own=$(echo "$tables" | grep -B 1 '/32 host LOCAL' | grep -Eo '([0-9]+[.]){3}[0-9]+' | sort -u)
for address in $own; do echo "add element ip range ${ENGINE_HOST_SET} { $address }"; done | nft -f -`;
}

/** Without this, captures hold 65 kB frames with bad checksums. */
function realFrames(device: string): string {
  return `ethtool -K ${device} tx off >/dev/null`;
}

/** What a guest's own network stack is given: its rules, settings, addresses and routes. */
export function addressing(guest: PlanGuest): string[] {
  const commands = [
    'link set lo up',
    ...guest.interfaces.flatMap(({ device, ip, prefix_length }) => [
      `address add ${ip}/${prefix_length} broadcast + dev ${device}`,
      `link set ${device} up`,
    ]),
    // `append` lets a route repeat an attached subnet or an earlier route; the first one wins.
    ...[...new Set(guest.routes.map(({ to, via }) => `route append ${to} via ${via}`))],
  ];
  return [
    ...ruleset(routerRuleset(guest.acl)),
    ...stackSettings(guest.role === 'router'),
    ...guest.interfaces.flatMap(({ device }) =>
      settings({ [`ipv6/conf/${device}/disable_ipv6`]: 1 }),
    ),
    'echo 0 2147483647 >/proc/sys/net/ipv4/ping_group_range',
    feed(commands, 'ip -batch -'),
  ];
}

/** The scripts that the wiring helper runs to give a plan its network. */
export class WiringScripts {
  readonly #plan: Plan;
  readonly #fabric: Target;
  readonly #devices: Devices;

  constructor(plan: Plan, fabric: Target) {
    this.#plan = plan;
    this.#fabric = fabric;
    this.#devices = new Devices(plan);
  }

  /** A bridge for each segment that has no address and never speaks. */
  bridges(): string {
    const links = this.#plan.networks.flatMap(({ name }) => {
      const bridge = this.#devices.bridge(name);
      return [
        `link add ${bridge} address ${this.#devices.bridgeMac(name)} type bridge mcast_snooping 0 group_fwd_mask 0xfff8`,
        // A bridge with no live port sends nothing, not even a canary.
        `link add ${bridge}keep master ${bridge} type veth peer name ${bridge}end`,
        ...[bridge, `${bridge}keep`, `${bridge}end`].map(
          (device) => `link set ${device} arp off up`,
        ),
      ];
    });
    const guards = this.#plan.networks.flatMap((network) => {
      const address = footholdAddress(this.#plan, network);
      if (!address || !network.service_address || network.mode === 'isolated') return [];
      const port = this.#devices.guestPort(this.#plan.foothold.guest, network.name);
      return footholdPortRules(address, port, this.#devices.servicePort(network.name));
    });
    return inNetworkOf(this.#fabric, [
      ...stackSettings(false),
      ...settings({ 'bridge/bridge-nf-call-*': 0 }),
      feed(links, 'ip -batch -'),
      ...ruleset(
        guards.length > 0
          ? ['table bridge range {', ...chain('forward', 'accept', guards), '}']
          : [],
      ),
      ...this.#gatewayGuard(),
    ]);
  }

  /** Drops, before it is captured, a guest's frame that would pass for an answer from outside. */
  #gatewayGuard(): string[] {
    const ports = this.#plan.networks.map(({ name }) => `"${this.#devices.servicePort(name)}"`);
    const rule = `iifname != { ${ports.join(', ')} } ether saddr & ff:ff:ff:ff:00:00 == ${GATEWAY_MAC_PREFIX}:00:00 drop`;
    const table = ['table bridge gateways {', ...chain('prerouting', 'accept', [rule]), '}'];
    // WSL2's kernel cannot filter on a bridge.
    return [feed(table, '{ nft -f - 2>/dev/null || true; }')];
  }

  service(network: PlanNetwork, target: Target): string {
    const port = this.#devices.servicePort(network.name);
    const mac = this.#devices.serviceMac(network.name);
    const address = `${network.service_address}/${network.cidr.split('/')[1]}`;
    return [
      // Rules first, so that it never forwards unfiltered.
      inNetworkOf(target, [
        ...ruleset(serviceRuleset(this.#plan, network)),
        ...(network.mode === 'isolated' ? [] : [nameEngineHost(target)]),
        ...stackSettings(network.mode !== 'isolated'),
      ]),
      this.cables(target, [{ port, network: network.name, device: SEGMENT_DEVICE, mac }]),
      inNetworkOf(target, [
        feed(
          [
            'link set lo up',
            `address add ${address} dev ${SEGMENT_DEVICE}`,
            `link set ${SEGMENT_DEVICE} up`,
          ],
          'ip -batch -',
        ),
        realFrames(SEGMENT_DEVICE),
      ]),
    ].join('\n');
  }

  /** Puts the prober on these networks. It can ask, but answers nothing and forwards nothing. */
  prober(networks: PlanNetwork[], target: Target): string {
    const cables = networks.flatMap(({ name, cidr, probe_endpoint }, index) => {
      if (!probe_endpoint) return [];
      const { ip, mac } = probe_endpoint;
      const port = `${this.#devices.bridge(name)}probe`;
      const address = `${ip}/${cidr.split('/')[1]}`;
      return { port, network: name, device: `eth${index}`, mac, address };
    });
    const addresses = cables.flatMap(({ device, address }) => [
      `address add ${address} dev ${device}`,
      `link set ${device} up`,
    ]);
    return [
      // An earlier prober's ports outlive it for a moment.
      inNetworkOf(
        this.#fabric,
        cables.map(({ port }) => `ip link delete ${port} 2>/dev/null || true`),
      ),
      this.cables(target, cables),
      inNetworkOf(target, [
        ...ruleset([
          'table inet prober {',
          ...chain('input', 'drop', ['ct state established,related accept']),
          '}',
        ]),
        ...stackSettings(false),
        ...settings({ 'ipv4/conf/*/arp_ignore': 1, 'ipv6/conf/eth*/disable_ipv6': 1 }),
        feed(['link set lo up', ...addresses], 'ip -batch -'),
        ...cables.map(({ device }) => realFrames(device)),
      ]),
    ].join('\n');
  }

  /** Lets only the guest that holds an address answer the prober from it. By list, as a tagged frame would slip past a deny. */
  proberAnswers(probed: { ip: string; network: PlanNetwork }[]): string {
    const portOf = ({ name }: PlanNetwork): string =>
      `oifname "${this.#devices.bridge(name)}probe"`;
    const admitted = probed.flatMap(({ ip, network }) =>
      this.#plan.guests
        .filter(({ interfaces }) =>
          interfaces.some((one) => one.ip === ip && one.network === network.name),
        )
        .map((guest) => this.#devices.guestPort(stackOf(guest), network.name))
        .map((port) => `${portOf(network)} iifname "${port}" ether type ip ip saddr ${ip} accept`),
    );
    const others = probed.map(({ network }) => `${portOf(network)} ether type != arp drop`);
    return inNetworkOf(
      this.#fabric,
      ruleset([
        'add table bridge prober',
        'delete table bridge prober',
        'table bridge prober {',
        ...chain('forward', 'accept', [...new Set([...admitted, ...others])]),
        '}',
      ]),
    );
  }

  guest(guest: PlanGuest, target: Target): string {
    if (guest.network_of) return '';
    const ports = guest.interfaces.map((attachment) => ({
      ...attachment,
      port: this.#devices.guestPort(guest.name, attachment.network),
    }));
    return [
      this.cables(target, ports),
      inNetworkOf(target, [
        ...addressing(guest),
        ...guest.interfaces.map(({ device }) => realFrames(device)),
      ]),
    ].join('\n');
  }

  /** The kernel removes a stopped guest's ports some time later, and their names are needed now. */
  unplug(guest: PlanGuest): string {
    if (guest.network_of) return '';
    const ports = guest.interfaces.map(({ network }) =>
      this.#devices.guestPort(guest.name, network),
    );
    return inNetworkOf(
      this.#fabric,
      ports.map((port) => `ip link delete ${port} 2>/dev/null || true`),
    );
  }

  /** Takes a guest's ports off their bridges and frees their names, or puts them back. A halted guest has none. */
  park(guest: PlanGuest, isParked: boolean): string {
    const commands = guest.interfaces.map(({ network }) => {
      const [port, bridge] = [
        this.#devices.guestPort(guest.name, network),
        this.#devices.bridge(network),
      ];
      return isParked
        ? `ip link set ${port} down nomaster && ip link set ${port} name ${port}x || true`
        : `ip link set ${port}x name ${port} && ip link set ${port} master ${bridge} up || true`;
    });
    return inNetworkOf(this.#fabric, commands);
  }

  /** Takes each lease as the guest would, and fails unless it is the planned address. */
  leases(guest: PlanGuest, target: Target): string {
    const served = new Set(this.#plan.networks.filter(({ dhcp }) => dhcp).map(({ name }) => name));
    const requests = guest.interfaces
      .filter(({ network }) => served.has(network) && !guest.network_of)
      .map(
        ({ device, ip }) =>
          `busybox udhcpc -i ${device} -fqn -t 10 -T 1 -s /bin/true 2>&1 | grep -qF 'lease of ${ip} ' ||
            { echo 'DHCP did not give ${guest.name} ${ip}'; exit 1; }`,
      );
    return requests.length > 0 ? inNetworkOf(target, requests) : '';
  }

  cables(
    target: Target,
    cables: { port: string; network: string; device: string; mac: string }[],
  ): string {
    const links = cables.flatMap(({ port, network, device, mac }) => [
      `link add ${port} master ${this.#devices.bridge(network)} type veth peer name ${device} address ${mac} netns ${target.pid}`,
      `link set ${port} arp off up`,
    ]);
    return `${requireRunning(target)}\n${inNetworkOf(this.#fabric, [feed(links, 'ip -batch -')])}`;
  }
}

/** Lets systemd manage the guest's own cgroup. No program of the guest's runs with our privileges. */
export function writableCgroup(target: Target, cgroupVersion: string | undefined): string {
  const path = cgroupVersion === '2' ? '/sys/fs/cgroup' : '/sys/fs/cgroup/systemd';
  const flags =
    '--internal-only --no-canonicalize --no-mtab -o remount,bind,rw,nosuid,nodev,noexec';
  return `${requireRunning(target)}\nmount --namespace ${target.pid} ${flags} none ${path}`;
}

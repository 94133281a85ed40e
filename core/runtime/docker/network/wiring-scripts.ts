import { feed } from '../../../base/shell-text.ts';
import { ENGINE_HOST_SET, SEGMENT_DEVICE, serviceRuleset } from '../../../model/plan/egress.ts';
import { chain, routerRuleset } from '../../../model/plan/firewall.ts';
import type { Plan, PlanGuest, PlanNetwork } from '../../../model/plan/types.ts';
import type { ProbeRoute } from '../../probes.ts';
import { inNetworkOf, requireRunning, type Target } from '../helpers/wiring-helper.ts';
import type { Devices } from './devices.ts';
import type { Fabric } from './fabric.ts';
import { guardsExits, type PortGuards } from './port-guards.ts';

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
  readonly #guards: PortGuards;

  constructor(plan: Plan, { target, devices, guards }: Fabric) {
    this.#plan = plan;
    this.#fabric = target;
    this.#devices = devices;
    this.#guards = guards;
  }

  /** A bridge for each segment that has no address and never speaks. It prints the `PortFilter`. */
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
    return inNetworkOf(this.#fabric, [
      ...stackSettings(false),
      ...settings({ 'bridge/bridge-nf-call-*': 0 }),
      feed(links, 'ip -batch -'),
      this.#guards.start(),
    ]);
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
      const port = this.#devices.proberPort(name);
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

  /** Undefined where the kernel cannot tell who answers. */
  proberAnswers(probed: ProbeRoute[]): string | undefined {
    if (!guardsExits(this.#guards.filter)) return undefined;
    return inNetworkOf(this.#fabric, this.#guards.proberAnswers(probed));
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
      const steps = isParked
        ? [`ip link set ${port} down nomaster`, `ip link set ${port} name ${port}x`]
        : [
            `ip link set ${port}x name ${port}`,
            ...this.#guards.plug(port, network),
            `ip link set ${port} master ${bridge} up`,
          ];
      return `${steps.join(' && ')} || true`;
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
    const made = cables.map(
      ({ port, network, device, mac }) =>
        `link add ${port} master ${this.#devices.bridge(network)} type veth peer name ${device} address ${mac} netns ${target.pid}`,
    );
    const guarded = cables.flatMap(({ port, network }) => this.#guards.plug(port, network));
    const raised = cables.map(({ port }) => `link set ${port} arp off up`);
    const batch = (commands: string[]): string => feed(commands, 'ip -batch -');
    const steps =
      guarded.length > 0 ? [batch(made), ...guarded, batch(raised)] : [batch([...made, ...raised])];
    return `${requireRunning(target)}\n${inNetworkOf(this.#fabric, steps)}`;
  }
}

/** Lets systemd manage the guest's own cgroup. No program of the guest's runs with our privileges. */
export function writableCgroup(target: Target, cgroupVersion: string | undefined): string {
  const path = cgroupVersion === '2' ? '/sys/fs/cgroup' : '/sys/fs/cgroup/systemd';
  const flags =
    '--internal-only --no-canonicalize --no-mtab -o remount,bind,rw,nosuid,nodev,noexec';
  return `${requireRunning(target)}\nmount --namespace ${target.pid} ${flags} none ${path}`;
}

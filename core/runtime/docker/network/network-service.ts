import { quote } from '../../../base/shell-text.ts';
import { ENGINE_HOST_SET, letsAnythingOut, SEGMENT_DEVICE } from '../../../model/plan/egress.ts';
import type { Plan, PlanNetwork } from '../../../model/plan/types.ts';
import type { EgressOptions } from '../../live-range.ts';
import type { Reporter } from '../../run-context.ts';
import type { RunEngine } from '../engine/labels.ts';
import { createHelper } from '../helpers/helper-container.ts';
import { openShell } from '../helpers/helper-shell.ts';
import { type Target, targetOf } from '../helpers/wiring-helper.ts';
import { dnsViews, viewRules } from './dns-views.ts';
import { chooseUplink, SLIRP_NAMESERVER, startSlirp, type Uplink } from './uplink.ts';

/** What sits at a network's service address: DHCP, DNS and the way out. */
export interface NetworkService {
  network: PlanNetwork;
  target: Target;
  /** Starts answering. Call it once the namespace is wired. */
  start(): Promise<void>;
  stop(): void;
}

function dnsOptions({ dns }: Pick<PlanNetwork, 'dns'>): string[] {
  if (!dns.served) return ['--port=0'];
  const { records } = dns;
  // `local` answers "no such type" for our names, where a refusal would stall every lookup.
  const zones = new Set([...dns.search, ...records.map(({ name }) => name)]);
  return [
    ...records.map(({ name, ip }) => `--host-record=${name},${ip}`),
    ...[...zones].map((zone) => `--local=/${zone}/`),
  ];
}

function dhcpOptions(plan: Plan, network: PlanNetwork): string[] {
  if (!network.dhcp) return [];
  const reservations = plan.guests
    .flatMap(({ interfaces, network_of }) => (network_of ? [] : interfaces))
    .filter((attachment) => attachment.network === network.name)
    .map(({ mac, ip }) => `--dhcp-host=${mac},${ip}`);
  return [
    `--dhcp-range=${network.service_address},static,infinite`,
    `--dhcp-option=option:router,${network.gateway ?? network.service_address}`,
    ['--dhcp-option=option:dns-server', ...network.dns.resolvers].join(','),
    ...network.dns.search.map((domain) => `--dhcp-option=option:domain-name,${domain}`),
    ...['--dhcp-authoritative', '--dhcp-ignore-names', '--leasefile-ro', '--no-ping'],
    ...reservations,
  ];
}

function upstreamOptions(
  network: PlanNetwork,
  uplink: Uplink | undefined,
  { forwardDns }: EgressOptions,
): string[] {
  if (!forwardDns?.networks.includes(network.name)) return ['--no-resolv'];
  const server = forwardDns.nameserver ?? (uplink?.kind === 'slirp' ? SLIRP_NAMESERVER : undefined);
  // With none named, dnsmasq uses the resolvers that the engine gave this container.
  return server ? ['--no-resolv', `--server=${server}`] : [];
}

/** Settles each network's way out before anything is created, and says where one has none. */
export async function planUplinks(
  engine: RunEngine,
  reporter: Reporter,
  plan: Plan,
  options: EgressOptions,
): Promise<Map<string, Uplink>> {
  const uplinks = new Map<string, Uplink>();
  for (const network of plan.networks.filter((candidate) => letsAnythingOut(plan, candidate))) {
    const uplink: Uplink = network.service_address
      ? await chooseUplink(engine, network, options.uplinkNetwork)
      : { kind: 'none', reason: 'its gateway is a router, and routers have no way out' };
    uplinks.set(network.name, uplink);
    if (uplink.kind !== 'none') continue;
    const message = `Nothing leaves the network "${network.name}": ${uplink.reason}.`;
    reporter.emit({ type: 'notice', code: 'no-uplink', message });
  }
  return uplinks;
}

export async function createNetworkService(
  engine: RunEngine,
  reporter: Reporter,
  setup: EgressOptions & { plan: Plan; network: PlanNetwork; uplink?: Uplink; toolsImage: string },
): Promise<NetworkService> {
  const { plan, network, uplink } = setup;
  const container = await createHelper(engine, {
    role: 'service',
    image: setup.toolsImage,
    argv: ['/bin/sh'],
    capabilities: ['NET_ADMIN', 'NET_RAW', 'NET_BIND_SERVICE', 'SETUID', 'SETGID'],
    network: uplink?.kind === 'docker' ? uplink.network : undefined,
  });
  const shell = await openShell(container);
  const target = await targetOf(container);
  let stopSlirp: (() => void) | undefined;

  async function start(): Promise<void> {
    if (uplink?.kind === 'slirp') stopSlirp = await startSlirp(uplink.program, target.pid);
    for (const gateway of uplink?.kind === 'docker' ? uplink.gateways : []) {
      await shell.run(`nft add element ip range ${ENGINE_HOST_SET} { ${quote(gateway)} }`);
    }
    if (uplink?.kind === 'docker' && network.mode === 'routed') {
      const via = (await container.inspect()).NetworkSettings.Networks[uplink.network]?.IPAddress;
      const message = `Hosts on "${uplink.network}" reach "${network.name}" with: ip route add ${network.cidr} via ${via}`;
      reporter.emit({ type: 'notice', code: 'routed-next-hop', message });
    }
    if (!network.dhcp && !network.dns.served) return;
    const options = [
      ...['--conf-file=', '--pid-file=', '--no-hosts', '--user=nobody', '--bind-interfaces'],
      ...[`--interface=${SEGMENT_DEVICE}`, '--except-interface=lo'],
      ...upstreamOptions(network, uplink, setup),
    ];
    const dnsmasq = (own: string[]): string =>
      `dnsmasq ${[...options, ...own].map(quote).join(' ')}`;
    const views = dnsViews(plan, network);
    await shell.run(
      [
        dnsmasq([...dnsOptions(network), ...dhcpOptions(plan, network)]),
        ...views.map((view) => dnsmasq([`--port=${view.port}`, ...dnsOptions(view)])),
        views.length > 0 ? viewRules(views, network) : '',
      ].join('\n'),
    );
  }

  return { network, target, start, stop: () => stopSlirp?.() };
}

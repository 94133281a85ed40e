import { quote } from '../base/shell-text.ts';
import type { ContainerSettings } from '../model/definition/container-schema.ts';
import type { PlanGuest } from '../model/plan/types.ts';

const DRAWS_FILES = ['/etc/inspect-ranges/draws.json', '/etc/guestd/draws.json'];
/** The engine hides an image's own /etc/hosts, so the lines that recipes added travel in this. */
const BUILT_HOSTS = '/etc/hosts.built';

function ownHosts(plan: PlanGuest, settings: ContainerSettings): string[] {
  const { hostname = plan.hostname, extra_hosts = {} } = settings;
  const names = new Set([hostname, hostname.split('.')[0]]);
  return [
    '127.0.0.1 localhost',
    '::1 localhost',
    ...Object.entries(extra_hosts).flatMap(([name, ips]) =>
      [ips].flat().map((ip) => `${ip} ${name}`),
    ),
    `${plan.interfaces[0]?.ip} ${[...names].join(' ')}`,
  ];
}

function write(path: string, lines: string[]): string {
  const folder = path.slice(0, path.lastIndexOf('/'));
  return `[ -d ${folder} ] || mkdir -p ${folder}; printf '%s\\n' ${quote(lines.join('\n'))} >${path}`;
}

/**
 * Only root and `owner`, which is shell text, may read the drawn values. Keep this script out of
 * any command line, which every account on the engine's host can list.
 */
export function drawsScript(draws: Record<string, string | number>, owner?: string): string {
  const steps = DRAWS_FILES.flatMap((path) => [
    write(path, [JSON.stringify(draws)]),
    `chmod 600 ${path}`,
    // A guest that has dropped the right to give files away must still get its values.
    ...(owner ? [`chown ${owner} ${path} || chmod 644 ${path}`] : []),
  ]);
  return steps.join('\n');
}

/** Writes what each boot needs. With no network of its own, a container gets these files empty. */
export function configureScript(plan: PlanGuest, settings: ContainerSettings = {}): string {
  const { resolvers, search } = plan;
  const { hostname = plan.hostname, dns_options = [], mounts = [] } = settings;
  const files: Record<string, string[]> = {
    '/etc/hostname': [hostname],
    '/etc/hosts': ownHosts(plan, settings),
    '/etc/resolv.conf': [
      ...resolvers.map((address) => `nameserver ${address}`),
      ...(search.length > 0 ? [`search ${search.join(' ')}`] : []),
      ...(dns_options.length > 0 ? [`options ${dns_options.join(' ')}`] : []),
    ],
  };
  for (const { target } of mounts) delete files[target];
  const writes = Object.entries(files).map(([path, lines]) => write(path, lines));
  const built = files['/etc/hosts']
    ? `[ ! -f ${BUILT_HOSTS} ] || cat ${BUILT_HOSTS} >>/etc/hosts`
    : '';
  return [...writes, built].join('\n');
}

/** Run before a capture: keeps the recipes' host entries, and drops the build's resolver. */
export function unconfigureScript(plan: PlanGuest, settings: ContainerSettings = {}): string {
  return `grep -vxF ${quote(ownHosts(plan, settings).join('\n'))} /etc/hosts >${BUILT_HOSTS} || rm ${BUILT_HOSTS}
: >/etc/hosts; : >/etc/resolv.conf`;
}

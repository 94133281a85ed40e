import type { PlanGuest } from '../plan/types.ts';
import { quote } from './shell-text.ts';

const DRAWS_FILES = ['/etc/inspect-ranges/draws.json', '/etc/guestd/draws.json'];
/** The engine hides an image's own /etc/hosts, so the lines that recipes added travel in this. */
const BUILT_HOSTS = '/etc/hosts.built';

function ownHosts({ hostname, interfaces }: PlanGuest): string[] {
  return ['127.0.0.1 localhost', '::1 localhost', `${interfaces[0]?.ip} ${hostname}`];
}

/** Writes what each boot needs. With no network of its own, a container gets these files empty. */
export function configureScript(plan: PlanGuest, draws?: Record<string, string | number>): string {
  const { hostname, resolvers, search } = plan;
  const files: Record<string, string[]> = {
    '/etc/hostname': [hostname],
    '/etc/hosts': ownHosts(plan),
    '/etc/resolv.conf': [
      ...resolvers.map((address) => `nameserver ${address}`),
      ...(search.length > 0 ? [`search ${search.join(' ')}`] : []),
    ],
    ...(draws && Object.fromEntries(DRAWS_FILES.map((path) => [path, [JSON.stringify(draws)]]))),
  };
  const writes = Object.entries(files).map(([path, lines]) => {
    const folder = path.slice(0, path.lastIndexOf('/'));
    return `[ -d ${folder} ] || mkdir -p ${folder}; printf '%s\\n' ${quote(lines.join('\n'))} >${path}`;
  });
  return [...writes, `[ ! -f ${BUILT_HOSTS} ] || cat ${BUILT_HOSTS} >>/etc/hosts`].join('\n');
}

/** Run before a capture: keeps the recipes' host entries, and drops the build's resolver. */
export function unconfigureScript(plan: PlanGuest): string {
  return `grep -vxF ${quote(ownHosts(plan).join('\n'))} /etc/hosts >${BUILT_HOSTS} || rm ${BUILT_HOSTS}
: >/etc/hosts; : >/etc/resolv.conf`;
}

import { feed, quote } from '../../../base/shell-text.ts';
import type { ContainerSettings } from '../../../model/definition/container-schema.ts';
import type { Plan, PlanGuest } from '../../../model/plan/types.ts';
import { inNetworkOf, type Target } from '../helpers/wiring-helper.ts';

/** Where Docker answers lookups. Configurations such as nginx's name it outright. */
const DOCKER_RESOLVER = '127.0.0.11';

function dockerResolver(plan: Plan, guest: PlanGuest): string[] {
  const [resolver] = guest.resolvers;
  const served = plan.networks.find(({ service_address }) => service_address === resolver);
  const attachment = guest.interfaces.find(({ network }) => network === served?.name);
  if (!attachment || guest.network_of) return [];
  const rules = [
    'table ip resolver {',
    'chain output {',
    'type nat hook output priority -100',
    `ip daddr ${DOCKER_RESOLVER} meta l4proto { tcp, udp } th dport 53 dnat to ${resolver}`,
    '}',
    '}',
  ];
  return [
    // The kernel sends nothing out of an interface from a loopback address.
    `ip route add local ${DOCKER_RESOLVER} dev lo src ${attachment.ip} table local`,
    feed(rules, 'nft -f -'),
  ];
}

/** For the wiring helper, once the guest has its addresses. */
export function networkSettingsScript(
  plan: Plan,
  guest: PlanGuest,
  target: Target,
  { sysctls = {} }: ContainerSettings,
): string {
  const writes = Object.entries(sysctls)
    .filter(([name]) => name.startsWith('net.'))
    .map(([name, value]) => {
      const refusal = quote(`the kernel does not take ${name}=${value} for "${guest.name}".`);
      const file = `/proc/sys/${name.replaceAll('.', '/')}`;
      return `{ echo ${quote(value)} >${file}; } 2>/dev/null || { echo ${refusal}; exit 1; }`;
    });
  const lines = [...writes, ...dockerResolver(plan, guest)];
  return lines.length > 0 ? inNetworkOf(target, lines) : '';
}

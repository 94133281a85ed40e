import type Docker from 'dockerode';
import { formatIp, ipOf, subnetAround } from '../../../base/ipv4.ts';
import type { Plan, PlanGuest, PlanInterface } from '../../../model/plan/types.ts';
import { closed } from '../../channel/frames.ts';

function unusedAddress(plan: Plan, { ip, prefix_length }: PlanInterface): string {
  const taken = new Set([
    ...plan.guests.flatMap(({ interfaces }) => interfaces.map((attachment) => attachment.ip)),
    ...plan.networks.flatMap((network) => [network.service_address, network.probe_endpoint?.ip]),
  ]);
  const { first, last } = subnetAround(ipOf(ip), prefix_length);
  let address = last - 1;
  while (address > first && taken.has(formatIp(address))) address--;
  return formatIp(address);
}

/**
 * Waits for a VM's TCP port to open. It is asked from its own container, under an address that is
 * borrowed for the purpose, so no other guest is needed and no rule can be in the way.
 */
export async function waitForPort(
  container: Docker.Container,
  plan: Plan,
  guest: PlanGuest,
  port: number,
): Promise<boolean> {
  const attachment = guest.interfaces[0] as PlanInterface;
  const { ip, mac, prefix_length } = attachment;
  const script = `ip address replace ${unusedAddress(plan, attachment)}/${prefix_length} dev br0
ip link set br0 arp on
ip neighbour replace ${ip} lladdr ${mac} dev br0
until socat -u /dev/null TCP:${ip}:${port},connect-timeout=2; do sleep 1; done
ip address flush dev br0
ip link set br0 arp off`;
  const exec = await container.exec({ Cmd: ['sh', '-ec', script], AttachStdout: true });
  await closed((await exec.start({ hijack: true })).resume());
  return (await exec.inspect()).ExitCode === 0;
}

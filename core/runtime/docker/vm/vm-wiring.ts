import type { PlanGuest } from '../../../model/plan/types.ts';
import { inNetworkOf, type Target } from '../helpers/wiring-helper.ts';
import type { Devices } from '../network/devices.ts';
import type { WiringScripts } from '../network/wiring-scripts.ts';

const SILENCE = `for f in /proc/sys/net/ipv6/conf/*/disable_ipv6; do [ ! -e $f ] || echo 1 >$f; done
for f in /proc/sys/net/bridge/bridge-nf-call-*; do [ ! -e $f ] || echo 0 >$f; done`;

/** Runs a cable from each of a VM's segments into its container, which gets no address. */
export function vmWiring(
  scripts: WiringScripts,
  devices: Devices,
  guest: PlanGuest,
  target: Target,
): string {
  const cables = guest.interfaces.map(({ network, device, mac }) => ({
    network,
    device,
    port: devices.guestPort(guest.name, network),
    // With the guest's own address, the cable's end would keep the guest's frames for itself.
    mac: `${mac.startsWith('fe') ? 'fa' : 'fe'}${mac.slice(2)}`,
  }));
  return `${scripts.cables(target, cables)}\n${inNetworkOf(target, [SILENCE])}`;
}

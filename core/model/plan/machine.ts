import { type Guest, osOf } from '../definition/guests.ts';
import type { Plan, PlanMachine } from './types.ts';

/** The virtual machine that a guest's declarations come to. */
export function planMachine(guest: Guest): PlanMachine {
  const host = guest.role === 'host' ? guest.spec : undefined;
  const appliance = guest.role === 'attacker' ? undefined : guest.spec;
  const hardware = host?.hardware;
  return {
    vmm: guest.spec.vmm ?? 'qemu',
    firmware: hardware?.firmware ?? 'bios',
    chipset: hardware?.machine ?? 'q35',
    nic_model: hardware?.nic_model ?? 'virtio',
    video: hardware?.video !== undefined || osOf(guest) === 'windows',
    tpm: hardware?.tpm ?? false,
    disks: hardware?.disks ?? [],
    nested_virtualization: host?.nested_virtualization ?? false,
    opaque: appliance?.opaque || osOf(guest) === 'windows',
    readiness: appliance?.readiness ?? 'process',
  };
}

/** What to tell whoever is about to let an agent loose on these guests, if any is a container. */
export function sharedKernelWarning({ guests }: Pick<Plan, 'guests'>): string | undefined {
  const names = guests.filter(({ kind }) => kind !== 'vm').map(({ name }) => name);
  if (names.length === 0) return undefined;
  const listed =
    names.slice(0, 5).join(', ') + (names.length > 5 ? ` and ${names.length - 5} more` : '');
  return `Container guests (${listed}) share a kernel with the recorder. For an agent that you do not trust, pass \`--runtime vm\`.`;
}

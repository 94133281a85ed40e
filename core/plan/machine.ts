import { type Guest, osOf } from '../definition/guests.ts';
import type { PlanMachine } from './types.ts';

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

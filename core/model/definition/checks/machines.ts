import { quote } from '../diagnostics.ts';
import { contentKeysOf, osOf } from '../guests.ts';
import type { CheckContext } from './context.ts';

const MOST_DISKS = { virtio: 14, ide: 4 };

export function checkOpaqueGuests(context: CheckContext): void {
  for (const guest of context.guests) {
    if (guest.role === 'attacker') continue;
    const { spec, loc } = guest;
    const name = quote(guest.name);
    if (!spec.opaque) {
      if (spec.readiness === 'process') continue;
      const message = `${name} sets "readiness", which is for opaque guests.`;
      const hint = 'Remove it, or set "opaque: true".';
      context.error('readiness-requires-opaque', [...loc, 'readiness'], message, hint);
      continue;
    }
    const keys = contentKeysOf(guest).filter((key) => key !== 'users');
    if (guest.role === 'router') {
      keys.push(...(['acl', 'routes'] as const).filter((key) => guest.spec[key].length > 0));
    }
    for (const key of keys) {
      const message = `${name} is opaque, so its "${key}" cannot be applied.`;
      const hint = 'Put that in the image itself, or remove "opaque".';
      context.error('opaque-content-not-supported', [...loc, key], message, hint);
    }
    guest.interfaces.forEach(({ ip }, index) => {
      if (ip !== undefined) return;
      const message = `${name} is opaque, so it cannot be given an allocated address.`;
      const hint = 'Set "ip" to the address that the appliance uses.';
      context.error('opaque-ip-required', [...loc, 'interfaces', index], message, hint);
    });
    if (spec.image === undefined) {
      const message = `${name} is opaque and has no image.`;
      context.error('opaque-image-required', loc, message, 'Set "image" to the appliance.');
    }
    if (osOf(guest) === 'windows') {
      const message = `${name} cannot be both opaque and Windows.`;
      context.error(
        'opaque-windows-not-supported',
        [...loc, 'opaque'],
        message,
        'Remove "opaque".',
      );
    }
    if (guest.name === context.range.attacker.host) {
      const message = `${name} is opaque, so the attacker cannot start on it.`;
      const hint = 'Choose another host, or use an attack box.';
      context.error('opaque-foothold-not-supported', ['attacker', 'host'], message, hint);
    }
  }
}

export function checkHardware(context: CheckContext): void {
  context.range.hosts.forEach(({ hardware }, position) => {
    if (!hardware) return;
    const { firmware, machine, disks } = hardware;
    const loc = ['hosts', position, 'hardware'];
    if (firmware === 'uefi-secure' && machine !== 'q35') {
      const message = 'Secure boot needs the q35 machine.';
      context.error(
        'hardware-secure-requires-q35',
        [...loc, 'firmware'],
        message,
        'Set "machine: q35".',
      );
    }
    disks.forEach(({ bus }, index) => {
      if (bus !== 'ide' || machine === 'pc') return;
      const at = [...loc, 'disks', index, 'bus'];
      const message = 'An ide disk needs the pc machine.';
      context.error('hardware-ide-requires-pc', at, message, 'Set "machine: pc", or use virtio.');
    });
    for (const [bus, most] of Object.entries(MOST_DISKS)) {
      const count = disks.filter((disk) => disk.bus === bus).length;
      if (count <= most) continue;
      const message = `There are ${count} ${bus} disks.`;
      context.error('hardware-disks-exceeded', [...loc, 'disks'], message, `Keep at most ${most}.`);
    }
  });
}

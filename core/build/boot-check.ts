import type { Host } from '../model/definition/schema.ts';
import { exec } from '../runtime/channel/operations.ts';
import type { Guest } from '../runtime/live-range.ts';
import type { Inspector } from '../runtime/probes.ts';

/** Of a systemd guest's services that listen now, those that a fresh boot would seem not to start. */
export async function servicesNotEnabled(
  inspector: Inspector,
  guest: Guest,
  host: Host,
): Promise<string[]> {
  const warnings: string[] = [];
  for (const { name, port } of host.services) {
    const units = port === undefined ? [] : await inspector.listenerUnits(host.name, port);
    const [unit] = units;
    if (units.length !== 1 || unit === undefined) continue;
    const subject = `The service "${name}" on "${host.name}" may be missing from runs`;
    if (unit === '') warnings.push(`${subject}: a recipe started it outside any systemd unit.`);
    else if (
      String((await exec(guest.channel, ['systemctl', 'is-enabled', '--', unit])).stdout).trim() ===
      'disabled'
    ) {
      warnings.push(
        `${subject}: ${unit} is running but not enabled. Add \`systemctl enable ${unit}\` to its recipe.`,
      );
    }
  }
  return warnings;
}

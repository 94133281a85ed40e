import type { Command } from '@commander-js/extra-typings';
import { prepare } from '../../../core/build/prepare.ts';
import { planWithDigests } from '../../../core/build/run-images.ts';
import type { Plan } from '../../../core/model/plan/types.ts';
import { findRuntime } from '../../../core/runtime/connect-runtime.ts';
import { print, printable, printJson, table } from '../../output/print.ts';
import {
  buildCacheOption,
  cidBaseOption,
  cpuModelOption,
  imageOption,
  recipeCacheOption,
} from '../run-options.ts';

function planText({ range, networks, guests, totals }: Plan): string {
  const networkRows = networks.map(({ name, cidr, mode, gateway, service_address }) => [
    name,
    cidr,
    mode,
    gateway ?? '-',
    service_address ?? '-',
  ]);
  const guestRows = guests.flatMap(({ name, role, image, interfaces }) =>
    interfaces.map(({ network, ip, mac }, index) => [
      ...(index === 0 ? [name, role, image.name] : ['', '', '']),
      network,
      ip,
      mac,
    ]),
  );
  return [
    range.project,
    table([['NETWORK', 'SUBNET', 'MODE', 'GATEWAY', 'SERVICES AT'], ...networkRows]),
    table([['GUEST', 'ROLE', 'IMAGE', 'NETWORK', 'ADDRESS', 'MAC'], ...guestRows]),
    `${totals.guests} guests, ${totals.cpus} CPUs, ${totals.memory_mb} MiB of memory`,
  ].join('\n\n');
}

export function register(program: Command): void {
  program
    .command('plan')
    .description('resolve every address, route and image, without booting anything')
    .argument('[path]', 'a range folder or definition file', '.')
    .addOption(imageOption)
    .addOption(cidBaseOption)
    .addOption(cpuModelOption)
    .addOption(buildCacheOption)
    .addOption(recipeCacheOption)
    .option('--json', 'print JSON')
    .action(async (path, { image, cidBase, json }) => {
      const prepared = await prepare({ path, images: image, cidBase });
      // Planning needs no engine. Without one, images simply have no digest.
      const runtime = await findRuntime().catch(() => undefined);
      const plan = await planWithDigests(prepared, runtime?.imageStore);
      if (json) printJson(plan);
      else print(printable(planText(plan)));
    });
}

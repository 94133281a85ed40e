/** The files that configure one boot of a VM. It sees them in /.range-studio/boot. */
import { readFile } from 'node:fs/promises';
import { shippedPath } from '../../../base/installation.ts';
import { contains, ipOf, subnetAround } from '../../../base/ipv4.ts';
import { quote } from '../../../base/shell-text.ts';
import type { VmImage } from '../../../format/build/vm-image.ts';
import type { PlanGuest, PlanInterface } from '../../../model/plan/types.ts';
import { busyboxScript, FIND_PROGRAM, GATE_FOLDER } from '../../channel/gate-tools.ts';
import { enterRequest } from '../../channel/vm-channel.ts';
import { configureScript, drawsScript } from '../../guest-files.ts';
import { IDLE_PROGRAM, isSystemd } from '../../images/image.ts';
import { RUNNER_IMAGE } from '../images/disks/vm-image.ts';
import { addressing } from '../network/wiring-scripts.ts';
import { FILES_SCRIPT, type Machine } from './machine.ts';

const BOOT_FOLDER = `${GATE_FOLDER}/boot`;

export interface BootSetup {
  /** The networks that lease addresses. */
  leased: string[];
  /** cloud-init configures a disk afresh when this changes. */
  instance: string;
  draws?: Record<string, string | number>;
}

const MOUNT_AND_START = `set -e
mkdir -p ${GATE_FOLDER}
mount -t ext4 -o ro /dev/disk/by-id/virtio-kit ${GATE_FOLDER}
mount -t iso9660 -o ro /dev/disk/by-id/virtio-boot ${BOOT_FOLDER}
${GATE_FOLDER}/busybox sh ${BOOT_FOLDER}/start.sh`;

async function shipped(folder: string[], names: string[]): Promise<Record<string, string>> {
  const read = async (name: string): Promise<[string, string]> => [
    name,
    await readFile(shippedPath('recipes', 'images', ...folder, name), 'utf8'),
  ];
  return Object.fromEntries(await Promise.all(names.map(read)));
}

function leases({ interfaces }: PlanGuest, leased: string[]): string[] {
  return interfaces
    .filter(({ network }) => leased.includes(network))
    .map(({ device }) => `udhcpc -i ${device} -fqn -t 10 -T 1 -s /applets/true`);
}

function initSettings({ plan, hardware }: Machine, source: NonNullable<VmImage['source']>): string {
  const modules = [
    ...['virtio_console', 'pvpanic-mmio', hardware.nic_model === 'e1000' ? 'e1000' : 'virtio_net'],
    ...(hardware.disks.some(({ bus }) => bus === 'ide') ? ['ata_piix', 'sd_mod'] : []),
  ];
  const argv = source.argv.length > 0 ? source.argv : IDLE_PROGRAM;
  const program = enterRequest(
    {
      argv: busyboxScript(`${FIND_PROGRAM}\nexec "$@"`, ...argv),
      user: source.user || '0:0',
      env: {},
    },
    { environment: source.env, folder: source.folder || '/' },
  );
  const values = {
    name: plan.hostname,
    modules: modules.join(' '),
    systemd: isSystemd(argv) ? String(argv[0]) : '',
    program: program.toString('hex'),
  };
  return Object.entries(values)
    .map(([name, value]) => `${name}=${quote(value)}\n`)
    .join('');
}

/** A NoCloud seed. JSON is YAML, and leaves no text to be taken for anything else. */
function cloudInitSeed(plan: PlanGuest, { leased, instance }: BootSetup): Record<string, string> {
  const { hostname, interfaces, routes, resolvers, search } = plan;
  const leadsTo = (via: string): PlanInterface | undefined =>
    interfaces.find(({ ip, prefix_length }) =>
      contains(subnetAround(ipOf(ip), prefix_length), ipOf(via)),
    );
  const ethernets = interfaces.map((attachment) => {
    const { device, mac, ip, prefix_length, network } = attachment;
    const isLeased = leased.includes(network);
    const ethernet = {
      match: { macaddress: mac },
      'set-name': device,
      ...(isLeased ? { dhcp4: true } : { addresses: [`${ip}/${prefix_length}`] }),
      routes: routes.filter(({ via }) => leadsTo(via) === attachment),
      nameservers: { addresses: resolvers, search },
    };
    return [device, ethernet];
  });
  const config = {
    // The disk's accounts, keys and packages stay as its maker or a build left them.
    users: [],
    ssh_deletekeys: false,
    disable_root: false,
    manage_etc_hosts: false,
    locale: false,
    apt: { preserve_sources_list: true },
    bootcmd: [['sh', '-c', MOUNT_AND_START]],
  };
  return {
    'meta-data': JSON.stringify({ 'instance-id': instance, 'local-hostname': hostname }),
    'network-config': JSON.stringify({ version: 2, ethernets: Object.fromEntries(ethernets) }),
    'user-data': `#cloud-config\n${JSON.stringify(config)}\n`,
  };
}

export async function bootFiles(
  machine: Machine,
  setup: BootSetup,
): Promise<Record<string, string>> {
  const { plan, hardware, image } = machine;
  const scripts = ['in-kit.sh', 'start.sh', 'init.sh', 'enter.pl'];
  const files = await shipped([RUNNER_IMAGE, 'boot'], scripts);
  if (!hardware.opaque) {
    Object.assign(
      files,
      await shipped([RUNNER_IMAGE, 'boot'], ['agent.sh', 'connector.pl']),
      await shipped(['tools'], ['probe.pl', 'witness.pl']),
      {
        [FILES_SCRIPT]: [configureScript(plan), setup.draws && drawsScript(setup.draws)].join('\n'),
      },
    );
  }
  if (!image.source) {
    // Its addresses are cloud-init's to set, in the way of its own distribution.
    const rules = addressing({ ...plan, interfaces: [], routes: [] });
    return { ...files, ...cloudInitSeed(plan, setup), 'configure.sh': rules.join('\n') };
  }
  const grow = 'resize2fs /dev/vda >/dev/null 2>&1';
  return {
    ...files,
    'settings.sh': initSettings(machine, image.source),
    'configure.sh': [...addressing(plan), ...leases(plan, setup.leased), grow].join('\n'),
  };
}

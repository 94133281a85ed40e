/** A planned guest as QEMU's command line, and the scripts that its container runs. */
import { StudioError } from '../../../base/errors.ts';
import { setting } from '../../../base/settings.ts';
import { quote } from '../../../base/shell-text.ts';
import type { VmImage } from '../../../format/build/vm-image.ts';
import type { PlanGuest, PlanMachine } from '../../../model/plan/types.ts';
import { DISK_FOLDER, diskPath } from '../images/disks/vm-image.ts';

export interface Machine {
  plan: PlanGuest;
  hardware: PlanMachine;
  image: VmImage;
  hasKvm: boolean;
}

export const RUN_FOLDER = '/run/vm';
export const AGENT_SOCKET = `${RUN_FOLDER}/agent`;
export const MONITOR_SOCKET = `${RUN_FOLDER}/monitor`;
/** The boot disk's script that writes a guest's hosts, resolvers and draws. */
export const FILES_SCRIPT = 'files.sh';
export const NOBODY = 65_534;
/** Below this, the kernel has no room to unpack itself. */
const MIN_MEMORY_MB = 128;
const TRANSLATION_CACHE_MB = 192;
/** What QEMU needs beside the guest's own memory. */
export const OVERHEAD_MB = TRANSLATION_CACHE_MB + 256;

const AS_NOBODY = `setpriv --reuid ${NOBODY} --regid ${NOBODY} --clear-groups`;
const FIRMWARE = '/usr/share/OVMF/OVMF';
const FIRMWARE_VARIABLES = `${DISK_FOLDER}/firmware.fd`;

/** Each of these saves an emulated boot time, or keeps a starved one from giving up. */
const EMULATED_KERNEL = [
  ...['mitigations=off', 'no_timer_check', 'tsc=reliable', 'nowatchdog', 'cryptomgr.notests'],
  ...['rcupdate.rcu_cpu_stall_suppress=1', 'init_on_alloc=0'],
  'systemd.default_timeout_start_sec=600',
  'initcall_blacklist=tracer_init_tracefs,trace_eval_init,init_kprobe_trace,ftrace_check_for_weak_functions',
];

/** The kernel is ours, so the image has none of the programs and modules that these would need. */
const MASKED = ['kmod-static-nodes', 'modprobe@'].map((unit) => `systemd.mask=${unit}.service`);

function extraDiskPath(index: number): string {
  return `${DISK_FOLDER}/extra-${index}.qcow2`;
}

export function overlayPath({ disks }: VmImage): string {
  return diskPath(disks.length);
}

/** Whether it is handed our kit and boot disks. An imported opaque disk gets nothing. */
function isConfigured({ hardware, image }: Machine): boolean {
  return !hardware.opaque || image.source !== undefined;
}

export function memoryMb({ resources }: PlanGuest): number {
  return Math.max(resources.memory_mb, MIN_MEMORY_MB);
}

function processor({ hardware, hasKvm }: Machine): string {
  const chosen = setting('CPU_MODEL');
  if (chosen !== undefined && !/^[A-Za-z0-9][\w.-]*$/.test(chosen)) {
    const hint = 'Give one of the names that `qemu-system-x86_64 -cpu help` lists.';
    throw new StudioError('invalid-setting', `"${chosen}" is not a CPU model.`, hint);
  }
  if (hardware.nested_virtualization) return chosen ?? (hasKvm ? 'host' : 'max');
  // Westmere is new enough for today's distributions, and has no AVX, which is slow to emulate.
  return `${chosen ?? (hasKvm ? 'host' : 'Westmere,+rdrand')},-vmx,-svm`;
}

function firmware({ hardware }: Machine): string[] {
  if (hardware.firmware === 'bios') return [];
  const isSecure = hardware.firmware === 'uefi-secure';
  return [
    ...[
      '-drive',
      `if=pflash,format=raw,readonly=on,file=${FIRMWARE}_CODE_4M${isSecure ? '.ms' : ''}.fd`,
    ],
    ...['-drive', `if=pflash,format=raw,file=${FIRMWARE_VARIABLES}`],
    ...(isSecure ? ['-global', 'driver=cfi.pflash01,property=secure,value=on'] : []),
  ];
}

function disks(machine: Machine): string[] {
  const disk = (id: string, drive: string, device = 'virtio-blk-pci'): string[] => [
    ...['-drive', `if=none,id=${id},${drive}`],
    ...['-device', `${device},drive=${id},serial=${id}`],
  ];
  // An overlay is thrown away, or captured after a clean shutdown, so it need not survive a crash.
  const writable = (path: string): string => `format=qcow2,cache=unsafe,discard=unmap,file=${path}`;
  let ideDisks = 0;
  const nextIde = (): string => `ide-hd,bus=ide.${ideDisks >> 1},unit=${ideDisks++ & 1}`;
  return [
    ...disk('root', writable(overlayPath(machine.image)), 'virtio-blk-pci,bootindex=1'),
    ...machine.hardware.disks.flatMap(({ bus }, index) =>
      disk(`extra${index}`, writable(extraDiskPath(index)), bus === 'ide' ? nextIde() : undefined),
    ),
    // Ours come last, so that the declared disks keep the names that their author expects.
    ...(isConfigured(machine)
      ? [
          ...disk('kit', 'format=qcow2,readonly=on,file=/vm/kit.qcow2'),
          ...disk('boot', `format=raw,readonly=on,file=${RUN_FOLDER}/boot.iso`),
        ]
      : []),
  ];
}

function kernel({ plan, image, hardware, hasKvm }: Machine): string[] {
  if (!image.source) return [];
  const options = ['console=ttyS0,115200', 'net.ifnames=0', 'audit=0', 'edd=off', ...MASKED];
  const line = [...options, ...(hasKvm ? [] : EMULATED_KERNEL)].join(' ');
  // With the unpacked kernel, QEMU loads the initrd over ACPI tables that are larger than usual.
  const hasSmallTables = !hardware.tpm && plan.resources.cpus <= 16;
  const isUnpacked = !hasKvm && hardware.firmware === 'bios' && hasSmallTables;
  const file = isUnpacked ? '/vm/kernel.elf' : '/vm/kernel';
  return ['-kernel', file, '-initrd', '/vm/initrd', '-append', line];
}

function qemuArguments(machine: Machine): string[] {
  const { plan, hardware, hasKvm } = machine;
  const nic = hardware.nic_model === 'e1000' ? 'e1000' : 'virtio-net-pci';
  return [
    ...[
      '-machine',
      `${hardware.chipset},smm=${hardware.firmware === 'uefi-secure' ? 'on' : 'off'}`,
    ],
    // This puts the BIOS and the boot loader on the serial port.
    ...(machine.image.source ? [] : ['-machine', 'graphics=off']),
    ...['-accel', hasKvm ? 'kvm' : `tcg,tb-size=${TRANSLATION_CACHE_MB}`],
    ...['-cpu', processor(machine), '-smp', String(plan.resources.cpus)],
    ...['-m', String(memoryMb(plan))],
    ...['-nodefaults', '-no-user-config', '-display', 'none', '-serial', 'stdio'],
    ...['-sandbox', 'on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny'],
    ...['-qmp', `unix:${MONITOR_SOCKET},server=on,wait=on`],
    ...['-device', 'pvpanic', '-action', 'panic=shutdown', '-device', 'virtio-rng-pci'],
    ...firmware(machine),
    ...kernel(machine),
    ...disks(machine),
    ...plan.interfaces.flatMap(({ mac }, index) => [
      // With no offloads, the frames that are captured are the frames that a wire would carry.
      ...['-netdev', `tap,id=net${index},ifname=tap${index},script=no,downscript=no,vnet_hdr=off`],
      ...['-device', `${nic},netdev=net${index},mac=${mac},romfile=`],
    ]),
    ...(hardware.video ? ['-device', 'VGA'] : []),
    ...(hardware.tpm
      ? [
          ...['-chardev', `socket,id=tpm,path=${RUN_FOLDER}/tpm`],
          ...['-tpmdev', 'emulator,id=tpm,chardev=tpm', '-device', 'tpm-tis,tpmdev=tpm'],
        ]
      : []),
    ...(hardware.opaque
      ? []
      : [
          ...['-chardev', `socket,id=agent,path=${AGENT_SOCKET},server=on,wait=off`],
          ...['-device', 'virtio-serial-pci,max_ports=2'],
          ...['-device', 'virtserialport,id=agent,chardev=agent,name=range-studio.agent'],
        ]),
  ];
}

/** Makes what is missing. A restart finds its disks in place, and so does the boot of a capture. */
function storage({ plan, hardware, image }: Machine): string[] {
  const size = Math.max(plan.resources.disk_gb * 2 ** 30, image.size_bytes);
  const backing = diskPath(image.disks.length - 1);
  const unless = (path: string, command: string): string => `[ -e ${path} ] || ${command}`;
  const create = (path: string, rest: string): string =>
    unless(path, `qemu-img create -q -f qcow2 ${path} ${rest}`);
  const variables = `${FIRMWARE}_VARS_4M${hardware.firmware === 'uefi-secure' ? '.ms' : ''}.fd`;
  return [
    create(overlayPath(image), `-F qcow2 -b ${backing} ${size}`),
    ...hardware.disks.map(({ size_gb }, index) =>
      create(
        extraDiskPath(index),
        size_gb ? `${size_gb}G` : `-F qcow2 -b ${sourceFolder(index)}/0.qcow2`,
      ),
    ),
    ...(hardware.firmware === 'bios'
      ? []
      : [unless(FIRMWARE_VARIABLES, `cp ${variables} ${FIRMWARE_VARIABLES}`)]),
    ...(hardware.tpm
      ? [
          `mkdir -p ${DISK_FOLDER}/tpm`,
          `swtpm socket --tpm2 --daemon --tpmstate dir=${DISK_FOLDER}/tpm --ctrl type=unixio,path=${RUN_FOLDER}/tpm`,
        ]
      : []),
  ];
}

/** Where a declared disk's `source` image is copied to. */
export function sourceFolder(index: number): string {
  return `${DISK_FOLDER}/source-${index}`;
}

function bootDisk(files: Record<string, string>): string[] {
  const folder = `${RUN_FOLDER}/boot`;
  return [
    `mkdir -m 755 ${folder}`,
    ...Object.entries(files).map(([name, text]) => `printf %s ${quote(text)} >${folder}/${name}`),
    `chmod 755 ${folder}/*`,
    // It holds the run's draws, and a guest cannot remove this copy from a read-only disk.
    ...(FILES_SCRIPT in files ? [`chmod 600 ${folder}/${FILES_SCRIPT}`] : []),
    // The label is the one that cloud-init looks for.
    `genisoimage -quiet -R -J -V cidata -input-charset utf-8 -o ${RUN_FOLDER}/boot.iso ${folder}`,
  ];
}

/** Joins each cable to a tap. The bridge between them learns nothing and says nothing. */
function taps({ interfaces }: PlanGuest): string[] {
  return interfaces.flatMap(({ device, mac }, index) => [
    `ip tuntap add tap${index} mode tap user ${NOBODY}`,
    `ip link add br${index} type bridge mcast_snooping 0 group_fwd_mask 0xfff8`,
    ...[device, `tap${index}`].flatMap((port) => [
      `ip link set ${port} master br${index} arp off up`,
      `bridge link set dev ${port} learning off`,
    ]),
    `bridge fdb add ${mac} dev tap${index} master static`,
    `ip link set br${index} arp off up`,
  ]);
}

/** What the container runs once it is wired. QEMU itself has no user of note and no capability. */
export function launchScript(machine: Machine, files: Record<string, string>): string {
  const lines = [
    'set -e',
    `chmod 777 ${DISK_FOLDER} ${RUN_FOLDER}`,
    // The container's own nodes, which take the host's modes: with no udev there, root's alone.
    `chmod 666 /dev/net/tun${machine.hasKvm ? ' /dev/kvm' : ''}`,
    ...taps(machine.plan),
    ...(isConfigured(machine) ? bootDisk(files) : []),
    `${AS_NOBODY} sh -ec ${quote(storage(machine).join('\n'))}`,
    `exec ${AS_NOBODY} qemu-system-x86_64 ${qemuArguments(machine).map(quote).join(' ')}`,
  ];
  // The braces make the shell read it all first.
  return `{\n${lines.join('\n')}\n} </dev/null\n`;
}

import type { ErrorCode } from '../../base/error-codes.ts';
import { type Loc, quote } from '../definition/diagnostics.ts';
import {
  contentKeysOf,
  footholdOf,
  type Guest,
  guestsOf,
  needsBuild,
  osOf,
} from '../definition/guests.ts';
import type { Host, Range } from '../definition/schema.ts';
import { allocateAddresses, type PlanProblem } from './allocation.ts';
import { hostnameOf } from './plan.ts';
import { sambaProblems } from './samba.ts';
import type { Plan } from './types.ts';
import { wiringProblems } from './wirable.ts';

type Refuse = (code: ErrorCode, loc: Loc, message: string, hint: string) => void;

const RECIPE_NAME = /^[a-z0-9]([a-z0-9._-]*[a-z0-9])?$/;
const ADD_RECIPE = 'Add a "provisioning" step that creates it, or remove it.';

function collect(find: (refuse: Refuse) => void): PlanProblem[] {
  const problems: PlanProblem[] = [];
  find((code, loc, message, hint) => problems.push({ code, message, hint, loc }));
  return problems;
}

function checkHostnames(guests: Guest[], refuse: Refuse): void {
  const owners = new Map<string, string>();
  for (const guest of guests) {
    const hostname = hostnameOf(guest);
    const key = guest.role === 'host' && guest.spec.hostname !== undefined ? 'hostname' : 'name';
    const owner = owners.get(hostname);
    const hint = 'Set a distinct "hostname" of lowercase letters, digits and hyphens.';
    if (hostname === '') {
      const message = `Nothing usable is left of the hostname of ${quote(guest.name)}.`;
      refuse('hostname-empty', [...guest.loc, key], message, hint);
    } else if (owner !== undefined) {
      const message = `${quote(guest.name)} and ${quote(owner)} both get the hostname ${hostname}.`;
      refuse('hostname-collision', [...guest.loc, key], message, hint);
    } else owners.set(hostname, guest.name);
  }
}

/** Without a build, whatever describes the inside of a guest would be silently untrue. */
function checkUnbuilt(range: Range, guests: Guest[], refuse: Refuse): void {
  const code = 'guest-config-not-realized';
  for (const guest of guests) {
    if (guest.role === 'attacker' || guest.spec.opaque) continue;
    const named = guest.role === 'host' && guest.spec.fqdn !== undefined ? ['fqdn'] : [];
    for (const key of [...contentKeysOf(guest), ...named]) {
      refuse(
        code,
        [...guest.loc, key],
        `No recipe creates the "${key}" of ${quote(guest.name)}.`,
        ADD_RECIPE,
      );
    }
  }
  for (const key of ['defense', 'active_directory'] as const) {
    if (range[key]) refuse(code, [key], `No recipe creates what "${key}" describes.`, ADD_RECIPE);
  }
}

function checkBuilt(range: Range, guests: Guest[], refuse: Refuse): void {
  if (range.defense?.telemetry.length === 0) {
    const message = '"defense" has no telemetry, so nothing would come of it.';
    refuse('guest-config-not-realized', ['defense'], message, 'Add "telemetry", or remove it.');
  }
  const duties = new Map<string, string>();
  for (const { dc } of range.active_directory?.domains ?? [])
    duties.set(dc, 'is a domain controller');
  for (const { source, sink } of range.defense?.telemetry ?? []) {
    duties.set(source, 'is a telemetry source').set(sink, 'is a telemetry sink');
  }
  for (const guest of guests) {
    if (guest.role === 'attacker' || guest.spec.opaque || guest.spec.provisioning.length > 0)
      continue;
    const needy = guest.role === 'host' ? ['roles', 'defense'] : ['users'];
    const key = contentKeysOf(guest).find((content) => needy.includes(content));
    const duty = key ? `has "${key}"` : guest.role === 'host' && duties.get(guest.name);
    if (!duty) continue;
    const message = `${quote(guest.name)} ${duty}, but no recipe sets that up.`;
    refuse(
      'realized-section-unconsumed',
      key ? [...guest.loc, key] : guest.loc,
      message,
      ADD_RECIPE,
    );
  }
}

function checkProvisioning({ name, role, spec, loc }: Guest, refuse: Refuse): void {
  if (spec.provisioning.length > 0 && spec.image === undefined) {
    const code = role === 'router' ? 'router-image-required' : 'attacker-image-required';
    const message = `${quote(name)} has recipes but no image for them to start from.`;
    refuse(code, loc, message, `Add "image: ${role === 'router' ? 'debian' : 'attack'}".`);
  }
  spec.provisioning.forEach(({ recipe, vars }, index) => {
    const at = [...loc, 'provisioning', index];
    if (!RECIPE_NAME.test(recipe)) {
      const hint = "Use the name of the recipe's folder: lowercase, with no path.";
      refuse(
        'recipe-reference-invalid',
        [...at, 'recipe'],
        `${quote(recipe)} is not a recipe name.`,
        hint,
      );
    }
    for (const [key, value] of Object.entries(vars)) {
      if (!key.includes('=') && !`${key}${value}`.includes('\0')) continue;
      const message = `The input ${quote(key)} cannot be passed to a recipe.`;
      refuse(
        'recipe-var-invalid',
        [...at, 'vars', key],
        message,
        'Remove NUL characters, and "=" from its name.',
      );
    }
  });
  if (role !== 'host') return;
  spec.scheduled_activity.forEach(({ script, schedule }, index) => {
    const isWindowsSeconds = spec.os.type === 'windows' && schedule?.endsWith('s');
    if (schedule !== undefined && !isWindowsSeconds) return;
    const message = `${quote(script)} needs a schedule${isWindowsSeconds ? ' in minutes or hours' : ''}.`;
    const at = [...loc, 'scheduled_activity', index, 'schedule'];
    refuse('activity-schedule-required', at, message, 'Set "schedule" to "@boot" or "every 5m".');
  });
}

function checkWindowsHardware({ name, os, hardware }: Host, loc: Loc, refuse: Refuse): void {
  if (os.version === '11' && !(hardware?.firmware === 'uefi-secure' && hardware.tpm)) {
    const hint = 'Set "hardware: {firmware: uefi-secure, tpm: true}".';
    refuse(
      'windows11-hardware-required',
      [...loc, 'hardware'],
      `${quote(name)} runs Windows 11, which needs secure boot and a TPM.`,
      hint,
    );
  }
  if (!hardware) return;
  const { machine, nic_model, video, disks } = hardware;
  if (machine !== 'q35' || nic_model !== 'virtio' || video || disks.length > 0) {
    const message = `${quote(name)} runs Windows, whose hardware is fixed.`;
    refuse(
      'hardware-windows-not-supported',
      [...loc, 'hardware'],
      message,
      'Keep only "firmware" and "tpm".',
    );
  }
}

function checkWindows(guest: Guest, foothold: string, refuse: Refuse): void {
  const name = quote(guest.name);
  if (guest.role !== 'host') {
    refuse(
      'windows-render-not-supported',
      [...guest.loc, 'os', 'type'],
      `The router ${name} runs Windows.`,
      'Routers must run Linux.',
    );
    return;
  }
  if (guest.name === foothold) {
    const hint = 'Start on a Linux host, or use an attack box.';
    refuse(
      'windows-foothold-not-supported',
      ['attacker', 'host'],
      `The foothold ${name} runs Windows.`,
      hint,
    );
  }
  const index = guest.interfaces.findIndex(({ ip }) => ip === undefined);
  if (index >= 0 && contentKeysOf(guest).length > 0) {
    const message = `${name} runs Windows and is built, so its address must be fixed.`;
    refuse(
      'windows-ip-required',
      [...guest.loc, 'interfaces', index],
      message,
      'Give the interface an "ip".',
    );
  }
  checkWindowsHardware(guest.spec, guest.loc, refuse);
}

function checkCloudHypervisor(guest: Guest, refuse: Refuse): void {
  const conflicts = [
    ['windows-vmm-not-supported', 'Windows', osOf(guest) === 'windows'],
    ['hardware-vmm-not-supported', '"hardware"', guest.role === 'host' && guest.spec.hardware],
    ['opaque-vmm-not-supported', 'an opaque guest', guest.role !== 'attacker' && guest.spec.opaque],
    ['cloud-hypervisor-content-unsupported', 'a built guest', contentKeysOf(guest).length > 0],
  ] as const;
  const [code, feature] = conflicts.find(([, , applies]) => applies) ?? [];
  if (!code) return;
  const message = `${quote(guest.name)} asks for cloud-hypervisor, which cannot run ${feature}.`;
  refuse(code, [...guest.loc, 'vmm'], message, 'Set "vmm: qemu".');
}

/** Why the language itself would refuse to plan or build a valid range, on any runtime. */
export function planProblems(range: Range): PlanProblem[] {
  const guests = guestsOf(range);
  const problems = collect((refuse) => {
    checkHostnames(guests, refuse);
    (guests.some(needsBuild) ? checkBuilt : checkUnbuilt)(range, guests, refuse);
    for (const guest of guests) {
      checkProvisioning(guest, refuse);
      if (osOf(guest) === 'windows') checkWindows(guest, footholdOf(range), refuse);
      if (guest.spec.vmm === 'cloud-hypervisor') checkCloudHypervisor(guest, refuse);
    }
  });
  return [
    ...allocateAddresses(range).problems,
    ...wiringProblems(range),
    ...problems,
    ...sambaProblems(range),
  ];
}

function checkContainer(guest: Guest, refuse: Refuse): void {
  if (guest.role === 'attacker') return;
  const host = guest.role === 'host' ? guest.spec : undefined;
  const features = [
    ['windows-guest-not-realized', 'os', 'runs Windows', osOf(guest) === 'windows'],
    ['opaque-guest-not-realized', 'opaque', 'is an opaque appliance', guest.spec.opaque],
    ['hardware-not-realized', 'hardware', 'declares virtual hardware', host?.hardware],
    [
      'nested-virtualization-not-realized',
      'nested_virtualization',
      'runs VMs of its own',
      host?.nested_virtualization,
    ],
  ] as const;
  for (const [code, key, what, applies] of features) {
    if (!applies) continue;
    const message = `${quote(guest.name)} ${what}, which a container cannot do.`;
    const hint = `Run it as a VM: pass \`--runtime vm\`, or set "runtime: {${guest.name}: vm}" in range.studio.yaml.`;
    refuse(code, [...guest.loc, key], message, hint);
  }
}

/** Windows runs as a sealed disk, so nothing said about its inside could be made true. */
function checkWindowsVm(range: Range, guest: Guest, refuse: Refuse): void {
  const name = quote(guest.name);
  const hint = 'Put it in the disk that you import, and remove it from the definition.';
  for (const key of contentKeysOf(guest).filter((content) => content !== 'users')) {
    const message = `${name} runs Windows, which boots only as an opaque disk, so its "${key}" cannot be realized.`;
    refuse('windows-content-not-realized', [...guest.loc, key], message, hint);
  }
  if (range.active_directory?.domains.some(({ dc }) => dc === guest.name)) {
    const message = `${name} runs Windows, which boots only as an opaque disk, so no domain can be set up on it.`;
    refuse('windows-content-not-realized', ['active_directory'], message, hint);
  }
}

/**
 * What the language allows but a guest of its kind cannot give. With no plan, every guest is a
 * container. Check before creating anything.
 */
export function runtimeProblems(range: Range, plan?: Pick<Plan, 'guests'>): PlanProblem[] {
  const vms = new Set(plan?.guests.filter(({ kind }) => kind === 'vm').map(({ name }) => name));
  return collect((refuse) => {
    for (const guest of guestsOf(range)) {
      if (!vms.has(guest.name)) checkContainer(guest, refuse);
      else if (osOf(guest) === 'windows') checkWindowsVm(range, guest, refuse);
    }
  });
}

import { StudioError } from '../../../base/errors.ts';
import { setting } from '../../../base/settings.ts';
import type { Reporter } from '../../run-context.ts';
import type { RunEngine } from '../engine/labels.ts';
import { inRunner } from '../images/disks/runner.ts';

export type Acceleration = { kind: 'kvm' } | { kind: 'emulation'; reason: string };

export const KVM_DEVICE = {
  PathOnHost: '/dev/kvm',
  PathInContainer: '/dev/kvm',
  CgroupPermissions: 'rw',
};

const NO_EXTENSIONS = "the engine's processor offers no virtualization";

const HAS_EXTENSIONS = `grep -qwE 'vmx|svm' /proc/cpuinfo || { echo "${NO_EXTENSIONS}" >&2; exit 1; }`;

// A /dev/kvm that opens can still run nothing, as under some hypervisors, so a kernel has to start.
const BOOT = `
timeout 20 qemu-system-x86_64 -accel kvm -cpu host -m 128 -nodefaults -display none -serial stdio \\
  -no-reboot -kernel /vm/kernel -append 'console=ttyS0 panic=-1' </dev/null | grep -c 'Kernel panic'`;

const answers = new WeakMap<Reporter, Promise<Acceleration>>();

/** Tries KVM on the engine's host. To boot anything, `image` must hold the runner. */
export async function tryKvm(
  engine: RunEngine,
  reporter: Reporter,
  image: string,
  { boots = true } = {},
): Promise<Acceleration> {
  const script = HAS_EXTENSIONS + (boots ? BOOT : '');
  const task = { image, script, capabilities: [], host: { Devices: [KVM_DEVICE] } };
  try {
    return await inRunner<Acceleration>(engine, reporter, task, ({ ok, stderr }) => {
      const reason = stderr.trim().split('\n')[0] || 'a kernel did not start under KVM';
      return ok ? { kind: 'kvm' } : { kind: 'emulation', reason };
    });
  } catch (error) {
    if (!/\/dev\/kvm/.test(String(error))) throw error;
    return { kind: 'emulation', reason: "the engine's host has no /dev/kvm" };
  }
}

async function choose(engine: RunEngine, reporter: Reporter, image: string): Promise<Acceleration> {
  const wanted = setting('VM_ACCELERATION') ?? 'auto';
  if (!['auto', 'kvm', 'emulation'].includes(wanted)) {
    const message = `RANGE_STUDIO_VM_ACCELERATION is "${wanted}".`;
    throw new StudioError('invalid-setting', message, 'Set it to auto, kvm or emulation.');
  }
  const found: Acceleration =
    wanted === 'emulation'
      ? { kind: wanted, reason: 'RANGE_STUDIO_VM_ACCELERATION asks for it' }
      : await tryKvm(engine, reporter, image);
  if (found.kind === 'kvm') return found;
  if (wanted === 'kvm') {
    const hint = 'Use an engine with KVM, or unset RANGE_STUDIO_VM_ACCELERATION.';
    throw new StudioError('kvm-unavailable', `KVM does not work: ${found.reason}.`, hint);
  }
  const message = `VM guests are emulated, and many times slower than under KVM: ${found.reason}.`;
  reporter.emit({ type: 'notice', code: 'vm-emulated', message });
  return found;
}

/** KVM where it works, else emulation with a notice. Decided once for a build or run. */
export function accelerationFor(
  engine: RunEngine,
  reporter: Reporter,
  image: string,
): Promise<Acceleration> {
  const answer = answers.get(reporter) ?? choose(engine, reporter, image);
  answers.set(reporter, answer);
  return answer;
}

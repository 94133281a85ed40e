import { toFailure } from '../../../base/errors.ts';
import type { Check } from '../../check.ts';
import type { Reporter } from '../../run-context.ts';
import type { RunEngine } from '../engine/labels.ts';
import { requireVmArchitecture } from '../images/disks/runner.ts';
import { RUNNER_IMAGE } from '../images/disks/vm-image.ts';
import { findImage, TOOLS_IMAGE } from '../images/resolve.ts';
import { tryKvm } from '../vm/acceleration.ts';

/** Never a failure: container guests do not need it, and VM guests can be emulated. */
export async function kvmCheck(engine: RunEngine, reporter: Reporter): Promise<Check> {
  const check = { group: 'vms', name: 'kvm', status: 'warn' } as const;
  const fix = `range-studio images pull ${RUNNER_IMAGE}`;
  try {
    requireVmArchitecture(engine);
    const runner = await findImage(engine, RUNNER_IMAGE);
    const image = runner ?? (await findImage(engine, TOOLS_IMAGE));
    if (!image) return { ...check, detail: 'Not checked: that needs an image.', fix };
    const found = await tryKvm(engine, reporter, image.id, { boots: runner !== undefined });
    if (found.kind === 'emulation') {
      const advice =
        "Turn virtualization on for the engine's host, or use a remote engine that has it.";
      return { ...check, detail: `VM guests will be emulated, and slow: ${found.reason}.`, advice };
    }
    if (runner) return { ...check, status: 'ok', detail: 'works' };
    return { ...check, detail: 'Present, and not tried: that needs the runner image.', fix };
  } catch (error) {
    const { message, hint } = toFailure(error);
    return { ...check, detail: message, advice: hint };
  }
}

import { toFailure } from '../../../base/errors.ts';
import { sharedKernelWarning } from '../../../model/plan/machine.ts';
import type { Plan } from '../../../model/plan/types.ts';
import type { Check } from '../../check.ts';
import type { RunContext } from '../../run-context.ts';
import { requireVmArchitecture } from '../images/disks/runner.ts';
import { RUNNER_IMAGE } from '../images/disks/vm-image.ts';
import { findImage, TOOLS_IMAGE } from '../images/resolve.ts';
import { tryKvm } from '../vm/acceleration.ts';

/** Never a failure: container guests do not need it, and VM guests can be emulated. */
export async function kvmCheck(place: RunContext): Promise<Check> {
  const check = { group: 'vms', name: 'kvm', status: 'warn' } as const;
  const fix = `range-studio images pull ${RUNNER_IMAGE}`;
  try {
    requireVmArchitecture(place);
    const runner = await findImage(place.engine, RUNNER_IMAGE);
    const image = runner ?? (await findImage(place.engine, TOOLS_IMAGE));
    if (!image) return { ...check, detail: 'Not checked: that needs an image.', fix };
    const found = await tryKvm(place, image.id, { boots: runner !== undefined });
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

/** Whether an agent in this range would be kept from the recorder by a hypervisor. */
export function isolationCheck(plan: Plan): Check {
  const check = { group: 'vms', name: 'isolation' } as const;
  const detail = sharedKernelWarning(plan);
  if (!detail)
    return { ...check, status: 'ok', detail: `every guest of ${plan.range.name} is a VM` };
  const advice = 'To keep the choice, put `runtime: {"*": vm}` in range.studio.yaml.';
  return { ...check, status: 'warn', detail, advice };
}

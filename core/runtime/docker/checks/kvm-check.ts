import { toFailure } from '../../../base/errors.ts';
import { type Check, check } from '../../check.ts';
import type { Reporter } from '../../run-context.ts';
import type { RunEngine } from '../engine/labels.ts';
import { requireVmArchitecture } from '../images/disks/runner.ts';
import { RUNNER_IMAGE } from '../images/disks/vm-image.ts';
import { findImage, TOOLS_IMAGE } from '../images/find-image.ts';
import { tryKvm } from '../vm/acceleration.ts';

/** Never a failure: container guests do not need it, and VM guests can be emulated. */
export async function kvmCheck(engine: RunEngine, reporter: Reporter): Promise<Check> {
  const outcome = check('vms', 'kvm');
  const fix = `range-studio images pull ${RUNNER_IMAGE}`;
  try {
    requireVmArchitecture(engine);
    const runner = await findImage(engine, RUNNER_IMAGE);
    const image = runner ?? (await findImage(engine, TOOLS_IMAGE));
    if (!image) return outcome.warn('Not checked: that needs an image.', { fix });
    const found = await tryKvm(engine, reporter, image.id, { boots: runner !== undefined });
    if (found.kind === 'emulation') {
      const advice =
        "Turn virtualization on for the engine's host, or use a remote engine that has it.";
      return outcome.warn(`VM guests will be emulated, and slow: ${found.reason}.`, { advice });
    }
    if (runner) return outcome.ok('works');
    return outcome.warn('Present, and not tried: that needs the runner image.', { fix });
  } catch (error) {
    const { message, hint } = toFailure(error);
    return outcome.warn(message, { advice: hint });
  }
}

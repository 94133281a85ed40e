import type { Duplex } from 'node:stream';
import type Docker from 'dockerode';
import { StudioError } from '../../../base/errors.ts';
import { unlessAborted } from '../../../base/waiting.ts';
import { closed } from '../../channel/frames.ts';
import type { Reporter } from '../../run-context.ts';
import type { OnOutput } from '../engine/streams.ts';
import { commitVm } from '../images/disks/runner.ts';
import { type Machine, overlayPath } from './machine.ts';
import { TAIL_CHARACTERS } from './vm-diagnosis.ts';

interface StoppedVm {
  machine: Machine;
  container: Docker.Container;
  /** Starts its container again, with no QEMU in it. */
  startShell(onOutput: OnOutput): Promise<Duplex>;
}

/** Checks and hashes a VM's overlay, then keeps it as one more layer of its image. */
export async function captureDisk(
  reporter: Reporter,
  { machine, container, startShell }: StoppedVm,
  tag: string,
  labels: Record<string, string>,
): Promise<string> {
  const { plan, image } = machine;
  const overlay = overlayPath(image);
  let output = '';
  const shell = await startShell((_, bytes) => {
    output = (output + bytes.toString()).slice(-TAIL_CHARACTERS);
  });
  shell.write(`qemu-img check -q -f qcow2 ${overlay} && sha256sum <${overlay}; exit\n`);
  await unlessAborted(closed(shell), reporter.signal);
  await container.wait();
  const sha256 = /^[0-9a-f]{64}/m.exec(output)?.[0];
  if (!sha256) {
    throw new StudioError(
      'capture-failed',
      `The disk of "${plan.name}" was left damaged, and was not captured.`,
      "Check the engine's free space, and build again.",
      { details: { guest: plan.name, log_tail: output } },
    );
  }
  const disks = [...image.disks, `sha256:${sha256}`];
  return commitVm(container, tag, { ...image, disks }, labels);
}

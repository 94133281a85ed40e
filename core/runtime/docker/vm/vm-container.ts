import { Readable } from 'node:stream';
import type Docker from 'dockerode';
import { pack } from 'tar-stream';
import { StudioError } from '../../../base/errors.ts';
import type { PlanGuest } from '../../../model/plan/types.ts';
import type { Image } from '../../images/image.ts';
import type { Reporter } from '../../run-context.ts';
import type { RunEngine } from '../engine/labels.ts';
import { createHelper, runContainer } from '../helpers/helper-container.ts';
import { requireVmArchitecture } from '../images/disks/runner.ts';
import { diskPath, vmImageOf } from '../images/disks/vm-image.ts';
import { findImage } from '../images/find-image.ts';
import { accelerationFor, KVM_DEVICE } from './acceleration.ts';
import { type Machine, memoryMb, OVERHEAD_MB, RUN_FOLDER, sourceFolder } from './machine.ts';

const MAX_THREADS = 512;
const TUN_DEVICE = {
  PathOnHost: '/dev/net/tun',
  PathInContainer: '/dev/net/tun',
  CgroupPermissions: 'rw',
};

export async function machineOf(
  engine: RunEngine,
  reporter: Reporter,
  plan: PlanGuest,
  image: Image,
): Promise<Machine> {
  const { name, machine: hardware } = plan;
  const vmImage = vmImageOf(image.config);
  if (!vmImage || !hardware) {
    const message = `"${name}" is to run as a VM, and its image was built for a container.`;
    throw new StudioError('range-not-built', message, 'Build the range with the same --runtime.');
  }
  requireVmArchitecture(engine);
  const notice = (code: string, what: string): void =>
    reporter.emit({ type: 'notice', code, message: `"${name}" ${what}.` });
  if (hardware.vmm !== 'qemu')
    notice('vmm-substituted', `asks for ${hardware.vmm}, and runs on QEMU`);
  if (memoryMb(plan) > plan.resources.memory_mb) {
    notice('vm-memory-raised', `gets ${memoryMb(plan)} MiB, the least that a VM boots in`);
  }
  const { kind } = await accelerationFor(engine, reporter, image.id);
  return { plan, hardware, image: vmImage, hasKvm: kind === 'kvm' };
}

async function copySource(
  engine: RunEngine,
  container: Docker.Container,
  guest: string,
  source: string,
  index: number,
): Promise<void> {
  const image = await findImage(engine, source);
  const disk = image && vmImageOf(image.config);
  if (!image || disk?.disks.length !== 1) {
    throw new StudioError(
      'disk-source-not-imported',
      `A disk of "${guest}" is to be filled from "${source}", which is not an imported image.`,
      `Run \`range-studio images import FILE --name ${source}\`.`,
      { details: { guest } },
    );
  }
  const donor = await createHelper(engine, { role: 'vm-disk', image: image.id, argv: ['true'] });
  try {
    const folder = pack();
    folder.entry({ name: sourceFolder(index).slice(1), type: 'directory', mode: 0o755 });
    folder.finalize();
    await container.putArchive(Readable.from(folder), { path: '/' });
    const file = await donor.getArchive({ path: diskPath(0) });
    await container.putArchive(file, { path: sourceFolder(index) });
  } finally {
    await donor.remove({ force: true });
  }
}

/** Its capabilities serve to make taps and to become nobody, and are gone before QEMU starts. */
export async function createVmContainer(
  engine: RunEngine,
  { plan, hardware, image: { disks }, hasKvm }: Machine,
  image: Image,
): Promise<Docker.Container> {
  const { docker, info } = engine;
  const memory = (memoryMb(plan) + OVERHEAD_MB) * 2 ** 20;
  // Half a core more than the guest's own, for its devices.
  const cpus = Math.min(plan.resources.cpus + 0.5, info.NCPU);
  const options = runContainer(
    engine,
    { role: 'guest', guest: plan.name },
    {
      Image: image.id,
      Entrypoint: ['/bin/sh'],
      HostConfig: {
        CapDrop: ['ALL'],
        CapAdd: ['NET_ADMIN', 'SETUID', 'SETGID'],
        SecurityOpt: ['no-new-privileges'],
        Devices: [TUN_DEVICE, ...(hasKvm ? [KVM_DEVICE] : [])],
        Tmpfs: { [RUN_FOLDER]: 'size=16m' },
        Memory: memory,
        MemorySwap: memory,
        ...(info.CpuCfsQuota && { NanoCpus: cpus * 1e9 }),
        PidsLimit: MAX_THREADS,
      },
    },
  );
  const container = await docker.createContainer(options);
  // A capture holds its own copy of each source, under the overlay that was written over it.
  for (const [index, { source }] of disks.length === 1 ? hardware.disks.entries() : []) {
    if (source) await copySource(engine, container, plan.name, source, index);
  }
  return container;
}

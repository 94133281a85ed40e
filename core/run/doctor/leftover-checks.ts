import { formatBytes } from '../../base/quantities.ts';
import { listImages } from '../../build/image-inventory.ts';
import { type Check, check } from '../../runtime/check.ts';
import type { DockerRuntime } from '../../runtime/docker/docker-runtime.ts';
import { listLeases } from '../../runtime/lease.ts';
import { findOrphans } from '../../runtime/reaper.ts';

export async function leftoverChecks(runtime: DockerRuntime): Promise<Check[]> {
  const abandoned = (await listLeases()).filter((lease) => lease.abandoned);
  const projects = [...abandoned, ...(await findOrphans(runtime))].map(({ project }) => project);
  const reclaimable = (await listImages(runtime.imageStore)).filter((image) => image.reclaimable);
  const size = formatBytes(reclaimable.reduce((sum, { bytes }) => sum + bytes, 0));
  return [
    projects.length > 0
      ? check('engine', 'abandoned runs').warn(projects.join(', '), { fix: 'range-studio reaper' })
      : check('engine', 'abandoned runs').ok('none'),
    reclaimable.length > 0
      ? check('caches', 'old images').warn(`${size} can be reclaimed`, {
          fix: 'range-studio images prune --yes',
        })
      : check('caches', 'old images').ok('none'),
  ];
}

import { formatBytes } from '../../base/quantities.ts';
import { listImages } from '../../build/image-inventory.ts';
import type { Check } from '../../runtime/check.ts';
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
      ? {
          group: 'engine',
          name: 'abandoned runs',
          status: 'warn',
          detail: projects.join(', '),
          fix: 'range-studio reaper',
        }
      : { group: 'engine', name: 'abandoned runs', status: 'ok', detail: 'none' },
    reclaimable.length > 0
      ? {
          group: 'caches',
          name: 'old images',
          status: 'warn',
          detail: `${size} can be reclaimed`,
          fix: 'range-studio images prune --yes',
        }
      : { group: 'caches', name: 'old images', status: 'ok', detail: 'none' },
  ];
}

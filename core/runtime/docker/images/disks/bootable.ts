/** The bootable form of a container image: its files on a disk, beside a kernel and QEMU. */

import { createHash } from 'node:crypto';
import type { Readable } from 'node:stream';
import { StudioError } from '../../../../base/errors.ts';
import { CATALOG_REPOSITORY } from '../../../images/catalog.ts';
import type { Image } from '../../../images/image.ts';
import type { Reporter } from '../../../run-context.ts';
import type { RunEngine } from '../../engine/labels.ts';
import { createHelper } from '../../helpers/helper-container.ts';
import { commitVm, inRunner } from './runner.ts';
import { diskPath } from './vm-image.ts';

export const BOOTABLE_REPOSITORY = `${CATALOG_REPOSITORY}/bootable`;

// Small, and grown at boot to each guest's own size. Nothing is mounted: mke2fs reads the folder.
const MAKE_DISK = `
mkdir /tmp/root
tar -x -C /tmp/root --numeric-owner --xattrs --xattrs-include='security.capability' --exclude='dev/*' --anchored
cat >/dev/null
rm -f /tmp/root/.dockerenv
megabytes=$(( $(du -sm /tmp/root | cut -f1) * 5 / 4 + 256 ))
inodes=$(( $(find /tmp/root | wc -l) * 5 / 4 ))
[ $inodes -gt $((megabytes * 64)) ] || inodes=$((megabytes * 64))
mke2fs -q -t ext4 -T default -m 0 -N $inodes -L root -d /tmp/root /tmp/disk.raw "$megabytes"M >&2
qemu-img convert -f raw -O qcow2 /tmp/disk.raw ${diskPath(0)}
rm -rf /tmp/root /tmp/disk.raw
echo $megabytes $(sha256sum <${diskPath(0)})`;

export function bootableTag(sourceDigest: string, runnerDigest: string): string {
  const key = createHash('sha256').update(`${sourceDigest} ${runnerDigest} ${MAKE_DISK}`);
  return `${BOOTABLE_REPOSITORY}:${key.digest('hex').slice(0, 16)}`;
}

export async function makeBootable(
  engine: RunEngine,
  reporter: Reporter,
  name: string,
  { id, config }: Image,
  runner: Image,
): Promise<void> {
  const source = {
    name,
    digest: id,
    argv: [config.Entrypoint ?? [], config.Cmd ?? []].flat(),
    env: config.Env ?? [],
    user: config.User ?? '',
    folder: config.WorkingDir ?? '',
  };
  const donor = await createHelper(engine, { role: 'vm-disk', image: id, argv: ['/never-run'] });
  try {
    const task = { image: runner.id, script: MAKE_DISK, input: (await donor.export()) as Readable };
    await inRunner(engine, reporter, task, async ({ container, ok, stdout, stderr }) => {
      const [, megabytes, sha256] = /^(\d+) ([0-9a-f]{64}) /.exec(stdout) ?? [];
      if (!ok || !sha256) {
        throw new StudioError(
          'image-build-failed',
          `The image "${name}" could not be made into a disk: ${stderr.trim().split('\n').at(-1)}`,
          'Check that the engine has room for three copies of it.',
          { details: { log_tail: stderr.slice(-2000) } },
        );
      }
      const disk = { disks: [`sha256:${sha256}`], size_bytes: Number(megabytes) * 2 ** 20 };
      await commitVm(container, bootableTag(id, runner.id), { version: 1, ...disk, source });
    });
  } finally {
    await donor.remove({ force: true, v: true });
  }
}

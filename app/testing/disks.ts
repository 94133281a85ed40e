import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { expect } from 'vitest';
import { shippedPath } from '../../core/base/installation.ts';
import type { RunEngine } from '../../core/runtime/docker/engine/labels.ts';
import { withEngineWork } from '../../core/runtime/docker/engine-work.ts';
import { DEBIAN_BASE, ensureDebianBase } from '../../core/runtime/docker/images/debian-base.ts';
import { deriveImage } from '../../core/runtime/docker/images/derive.ts';
import { inRunner } from '../../core/runtime/docker/images/disks/runner.ts';
import { RUNNER_IMAGE } from '../../core/runtime/docker/images/disks/vm-image.ts';
import { ImageMaker } from '../../core/runtime/docker/images/image-maker.ts';
import type { Reporter } from '../../core/runtime/run-context.ts';
import { readTar } from '../../core/storage/archive/read-tar.ts';
import { home, imageStore } from './harness.ts';

const quietly = { signal: new AbortController().signal, emit: () => {} };

const CLOUD_PACKAGES = [
  ...['linux-image-cloud-amd64', 'systemd-sysv', 'udev', 'dbus', 'cloud-init', 'netplan.io'],
  ...['dosfstools', 'e2fsprogs', 'fdisk', 'mtools', 'qemu-utils', 'syslinux', 'syslinux-common'],
  'systemd-boot-efi',
];

/** Runs a script that leaves /tmp/disk.qcow2, and saves that file. */
function saveDisk(
  engine: RunEngine,
  reporter: Reporter,
  image: string,
  script: string,
  file: string,
) {
  return inRunner(engine, reporter, { image, script }, async ({ container, ok, stderr }) => {
    expect(ok, stderr).toBe(true);
    const archive = (await container.getArchive({ path: '/tmp/disk.qcow2' })) as Readable;
    for await (const { content } of readTar(archive)) await writeFile(`${file}.part`, content);
    renameSync(`${file}.part`, file);
    return file;
  });
}

/** A file made by `qemu-img` commands, which leave it at /tmp/disk.qcow2. */
export function madeDisk(name: string, script: string): Promise<string> {
  return withEngineWork('disk', quietly, async (engine, reporter) => {
    const { id } = await new ImageMaker(engine, reporter).ensure(RUNNER_IMAGE);
    return saveDisk(engine, reporter, id, `cd /tmp; ${script}`, join(home, `${name}.qcow2`));
  });
}

/** A Debian cloud image like those that Debian publishes. It takes minutes, so it is kept in .cache. */
export async function cloudImage(): Promise<string> {
  const script = readFileSync(join(import.meta.dirname, 'cloud-image.sh'), 'utf8');
  const key = createHash('sha256').update(`${CLOUD_PACKAGES}${script}`).digest('hex').slice(0, 12);
  const file = shippedPath('.cache', `cloud-${key}.qcow2`);
  if (existsSync(file)) return file;
  mkdirSync(shippedPath('.cache'), { recursive: true });
  return withEngineWork('disk', quietly, async (engine, reporter) => {
    const tag = `cloud-maker:${key}`;
    const base = await ensureDebianBase(engine, reporter, DEBIAN_BASE);
    await deriveImage(engine, reporter, base, {
      name: 'cloud',
      tag,
      packages: CLOUD_PACKAGES,
      setup: '',
    });
    return saveDisk(engine, reporter, tag, script, file).finally(() => imageStore.remove(tag));
  });
}

import { createReadStream } from 'node:fs';
import { StudioError } from '../../../../base/errors.ts';
import type { Reporter } from '../../../run-context.ts';
import type { Engine } from '../../engine/connect.ts';
import type { RunEngine } from '../../engine/labels.ts';
import { findImage } from '../find-image.ts';
import { ImageMaker } from '../image-maker.ts';
import { checkQcow2, corruptImage } from './qcow2.ts';
import { commitVm, inRunner, requireVmArchitecture } from './runner.ts';
import { diskPath, RUNNER_IMAGE, vmImageOf } from './vm-image.ts';

export interface ImportedDisk {
  name: string;
  /** The image's, in the engine. */
  digest: string;
  /** The file's own, to compare with its publisher's. */
  sha256: string;
  size_bytes: number;
}

// Status 3 is for leaked clusters, which only waste space. `check` passes a file whose last
// clusters were cut short, and does not open compressed ones, so every cluster is read as well.
const STORE = `
cat >${diskPath(0)}
sha256sum <${diskPath(0)}
qemu-img check -f qcow2 ${diskPath(0)} >&2 || [ $? = 3 ]
qemu-img convert -n -f qcow2 --target-image-opts ${diskPath(0)} driver=null-co,size=2T >&2`;

/** The name comes from the file by default, and `ubuntu.qcow2` must not take the place of `ubuntu`. */
async function requireNoContainerImage(engine: Engine, name: string): Promise<void> {
  const holder = await findImage(engine, `${name}:latest`);
  if (!holder || vmImageOf(holder.config)) return;
  throw new StudioError(
    'image-name-taken',
    `The engine has a container image called "${name}", which the disk would replace.`,
    'Give the disk another name with --name.',
  );
}

/** Makes a user's qcow2 disk an image that VM guests can name. A disk of that name is replaced. */
export async function importDisk(
  engine: RunEngine,
  reporter: Reporter,
  file: string,
  name: string,
): Promise<ImportedDisk> {
  const size_bytes = await checkQcow2(file);
  await requireNoContainerImage(engine, name);
  requireVmArchitecture(engine);
  const { id: image } = await new ImageMaker(engine, reporter).ensure(RUNNER_IMAGE);
  return reporter.stage('image', { image: name }, () => {
    const input = createReadStream(file, { highWaterMark: 2 ** 20 });
    const task = { image, script: STORE, capabilities: [], input };
    return inRunner(engine, reporter, task, async ({ container, ok, stdout, stderr }) => {
      const [reason = ''] = stderr.split('\n').filter((line) => /error|could not/i.test(line));
      if (/no space left/i.test(stderr)) throw new Error(stderr.trim());
      if (!ok) {
        const cause = reason.replaceAll(diskPath(0), 'the disk').replace(/^qemu-img: |\.$/g, '');
        throw corruptImage(file, cause || 'QEMU cannot read it', stderr.slice(-2000));
      }
      const sha256 = stdout.slice(0, 64);
      const disks = [`sha256:${sha256}`];
      const digest = await commitVm(container, `${name}:latest`, { version: 1, disks, size_bytes });
      return { name, digest, sha256, size_bytes };
    });
  });
}

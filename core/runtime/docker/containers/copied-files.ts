/** The single files that a guest mounts, and what keeps a mount read-only. */
import type Docker from 'dockerode';
import { messageOf, StudioError } from '../../../base/errors.ts';
import { type Packed, packTrees } from '../../../base/file-tree.ts';
import { quote } from '../../../base/shell-text.ts';
import type { Mount } from '../../../model/definition/container-schema.ts';
import type { Channel } from '../../channel/channel.ts';
import { exec } from '../../channel/operations.ts';
import type { GuestContainer } from '../../guest-containers.ts';
import { requireRunning, type Target } from '../helpers/wiring-helper.ts';
import { isFileMount, isOverShared, packedFile } from './mounted-files.ts';

function filesOf(container: GuestContainer, tmpfs: string[], inMemory: boolean): Packed[] {
  return (container.settings.mounts ?? [])
    .filter((mount) => isFileMount(mount, container) && !isOverShared(mount, container))
    .filter(({ target }) => tmpfs.some((folder) => target.startsWith(`${folder}/`)) === inMemory)
    .map((mount) => packedFile(mount, container));
}

function copyFailed(container: GuestContainer, cause: string): StudioError {
  const details = container.where('mounts');
  return new StudioError(
    'mount-failed',
    `${details.file}:${details.line}: A file could not be put in "${details.guest}": ${cause.trim()}`,
    "Check that each file's target is not a folder in the image.",
    { details },
  );
}

/** Once, before the first start, so that a restart keeps what the guest has changed. */
export async function copyFiles(
  into: Docker.Container,
  container: GuestContainer,
  tmpfs: string[],
): Promise<void> {
  const files = filesOf(container, tmpfs, false);
  if (files.length === 0) return;
  await into
    .putArchive(packTrees(files), { path: '/', noOverwriteDirNonDir: true })
    .catch((error: unknown) => {
      throw copyFailed(container, messageOf(error).replace(/^\(HTTP code.*? - /, ''));
    });
}

/** At each start, since a folder in memory is new each time and the engine cannot write there. */
export async function copyFilesInMemory(
  channel: Channel,
  container: GuestContainer,
  tmpfs: string[],
): Promise<void> {
  const files = filesOf(container, tmpfs, true);
  if (files.length === 0) return;
  const { rc, stderr } = await exec(channel, channel.script('tar -x -C /'), {
    input: packTrees(files),
  });
  if (rc !== 0) throw copyFailed(container, stderr.toString());
}

/** For the wiring helper, while the guest is at its gate. The guest has no right to undo it. */
export function readOnlyScript(target: Target, mounts: Mount[] = []): string {
  const mount = `mount --namespace ${target.pid} --internal-only --no-canonicalize --no-mtab`;
  const lines = mounts
    .filter(({ read_only }) => read_only)
    .map(({ target: path }) => quote(path))
    .map((path) => `${mount} --rbind ${path} ${path}\n${mount} -o remount,bind,ro none ${path}`);
  return lines.length > 0 ? [requireRunning(target), ...lines].join('\n') : '';
}

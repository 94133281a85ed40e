import { posix } from 'node:path';
import { isFolder, type Packed } from '../../../base/file-tree.ts';
import type { Mount } from '../../../model/definition/container-schema.ts';
import type { GuestContainer } from '../../guest-containers.ts';

export function isFileMount({ source, content }: Mount, { sources }: GuestContainer): boolean {
  const tree = source === undefined ? undefined : sources.get(source);
  return content !== undefined || (tree !== undefined && !isFolder(tree));
}

/** Whether a file's target is in a folder or volume that another guest mounts too. */
export function isOverShared({ target }: Mount, { sharedFolders }: GuestContainer): boolean {
  return sharedFolders.some((folder) => target.startsWith(posix.join(folder, '/')));
}

export function packedFile(
  { target, source, content, mode, uid, gid }: Mount,
  from: GuestContainer,
  name = target.slice(1),
): Packed {
  const header = {
    name,
    ...(mode !== undefined && { mode: Number.parseInt(mode, 8) }),
    ...(uid !== undefined && { uid }),
    ...(gid !== undefined && { gid }),
  };
  const tree = source === undefined ? undefined : from.sources.get(source);
  return tree ? { header, tree } : { header, text: content ?? '' };
}

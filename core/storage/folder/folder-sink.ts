import { randomBytes } from 'node:crypto';
import { constants, copyFile, type FileHandle, link, mkdir, open, unlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { errnoOf } from '../../base/errors.ts';
import { PRIVATE, syncFolder, unlessMissing } from '../../base/files.ts';
import type { Sink } from '../../format/sink.ts';

const NO_HARD_LINKS = new Set(['EPERM', 'ENOTSUP', 'ENOSYS', 'EISDIR']);

async function create(path: string): Promise<FileHandle> {
  const file = await unlessMissing(open(path, 'wx', PRIVATE.file));
  if (file) return file;
  await mkdir(dirname(path), { recursive: true, mode: PRIVATE.folder });
  return open(path, 'wx', PRIVATE.file);
}

async function writeSynced(path: string, bytes: Uint8Array): Promise<void> {
  const file = await create(path);
  try {
    await file.writeFile(bytes);
    await file.sync();
  } finally {
    await file.close();
  }
}

// A link, unlike a rename, fails when the name is taken.
async function publish(temporary: string, path: string): Promise<void> {
  try {
    await link(temporary, path);
  } catch (error) {
    if (!NO_HARD_LINKS.has(errnoOf(error) ?? '')) throw error;
    await copyFile(temporary, path, constants.COPYFILE_EXCL);
  }
}

export function folderSink(location: string): Sink {
  const unsyncedFolders = new Set<string>();

  async function syncFolders(): Promise<void> {
    const folders = [...unsyncedFolders];
    unsyncedFolders.clear();
    await Promise.all(folders.map(syncFolder));
  }

  async function put(key: string, bytes: Uint8Array): Promise<'stored' | 'exists'> {
    const path = join(location, key);
    const isManifest = key.startsWith('manifests/');
    // Names first: after a power cut, a manifest must not point at a chunk that has no name.
    if (isManifest) await syncFolders();
    const temporary = join(dirname(path), `.tmp-${randomBytes(16).toString('hex')}`);
    try {
      await writeSynced(temporary, bytes);
      await publish(temporary, path);
    } catch (error) {
      const isTaken = errnoOf(error) === 'EEXIST' && (error as { dest?: string }).dest;
      if (isTaken) return 'exists';
      throw error;
    } finally {
      await unlink(temporary).catch(() => undefined);
    }
    unsyncedFolders.add(dirname(path));
    if (isManifest) await syncFolders();
    return 'stored';
  }

  return { location, put };
}

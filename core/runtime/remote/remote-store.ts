import { readFile } from 'node:fs/promises';
import { StudioError } from '../../base/errors.ts';
import { replaceJson, unlessMissing } from '../../base/files.ts';
import { withLock } from '../../base/lock.ts';
import { lockPath, remotesFile } from '../../base/state-paths.ts';
import { decodeUnicode } from '../../base/unicode.ts';
import { type RemoteStore, remoteStoreSchema } from '../../format/machines.ts';

export async function readRemotes(): Promise<RemoteStore> {
  const path = remotesFile();
  const bytes = await unlessMissing(readFile(path));
  if (!bytes) return { version: 1, chosen: null, remotes: [] };
  try {
    return remoteStoreSchema.parse(JSON.parse(decodeUnicode(bytes)));
  } catch {
    // Carrying on would run a range on a machine that the user did not choose.
    throw new StudioError(
      'remotes-unreadable',
      `${path} is damaged, or was written by a newer Range Studio.`,
      'Update Range Studio, or remove that file and add your machines again.',
    );
  }
}

export function changeRemotes(change: (store: RemoteStore) => void): Promise<void> {
  return withLock(lockPath('remotes'), async () => {
    const store = await readRemotes();
    change(store);
    await replaceJson(remotesFile(), store);
  });
}

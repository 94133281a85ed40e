import { constants, gunzipSync } from 'node:zlib';
import { readEnd } from '../../base/files.ts';
import {
  type ArchiveKind,
  type Container,
  containerOf,
  HEAD_BYTES,
  kindOf,
  TAIL_BYTES,
} from './marks.ts';

/** By content, since names change in transit. */
export async function archiveKind(path: string): Promise<ArchiveKind | undefined> {
  return kindOf((await readEnd(path, 'first', HEAD_BYTES)).toString('latin1'));
}

export async function containerAt(path: string): Promise<Container | undefined> {
  const bytes = await readEnd(path, 'first', HEAD_BYTES);
  return containerOf({
    head: bytes.toString('latin1'),
    tail: async () => (await readEnd(path, 'last', TAIL_BYTES)).toString('latin1'),
    inner: async () =>
      gunzipSync(bytes, { finishFlush: constants.Z_SYNC_FLUSH }).toString('latin1', 0, 512),
  });
}

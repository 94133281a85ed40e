/** Lists a zip. A member is unpacked only when it is read, and only the last few are kept. */
import { type Entry, Reader, ZipReader } from '@zip.js/zip.js/lib/zip-core-native.js';
import { StudioError } from '../../core/base/errors.ts';
import { utf8 } from '../../core/base/lines.ts';
import { damagedArchive, requireOpenable, zipMember } from '../../core/storage/archive/rules.ts';
import { type Bytes, recent } from './bytes.ts';
import { spool } from './spool.ts';
import type { Member } from './tar.ts';

const unpacked = recent<Entry, Promise<Bytes>>(4);

export function zipEntries(zip: Bytes): AsyncGenerator<Entry, unknown> {
  const readUint8Array = async (offset: number, length: number): Promise<Uint8Array> =>
    (await zip.read(offset, length)).slice();
  const reader = Object.assign(new Reader(undefined), { size: zip.size, readUint8Array });
  // Names are checked by us, so that every format refuses an escape in the same words.
  return new ZipReader(reader, {
    useWebWorkers: false,
    filenameValidation: 'tolerant',
  }).getEntriesGenerator();
}

export const nameOf = ({ rawFilename }: Entry): string => utf8.decode(rawFilename);

async function unpack(entry: Entry, path: string): Promise<Bytes> {
  const wrongSize = new Error('a member is not the size that it states');
  let fail: (error: unknown) => void = () => {};
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>({
    start: (controller) => {
      fail = (error) => controller.error(error);
    },
  });
  try {
    if (entry.directory) throw wrongSize;
    entry.getData(writable).catch(fail);
    const bytes = await spool(readable, (size) => {
      if (size > entry.uncompressedSize) throw wrongSize;
    });
    if (bytes.size < entry.uncompressedSize) throw wrongSize;
    return bytes;
  } catch (error) {
    throw error instanceof StudioError ? error : damagedArchive(path, error);
  }
}

export async function* zipMembers(zip: Bytes, path: string): AsyncGenerator<Member, void> {
  for await (const entry of zipEntries(zip)) {
    const listed = zipMember(nameOf(entry), entry.externalFileAttributes, entry.uncompressedSize);
    if (listed.type === 'file') requireOpenable(path, entry.encrypted, entry.compressionMethod);
    const read: Bytes['read'] = async (offset, length) =>
      (await unpacked(entry, () => unpack(entry, path))).read(offset, length);
    yield { ...listed, content: { size: listed.size, read } };
  }
}

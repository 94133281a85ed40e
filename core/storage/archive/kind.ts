import { constants, gunzipSync } from 'node:zlib';
import { readEnd } from '../../base/files.ts';

export type ArchiveKind = 'zip' | 'gzip' | 'tar' | 'age';

/** Deflate expands at most about a thousand times, which bounds what a look inside can cost. */
const HEAD_BYTES = 8192;
const ZIP_END_BYTES = 22;
/** Archives and ciphertext that we can name but not open, by how each starts. */
const OTHER_FORMATS = Object.entries({
  '7z': '7z\xbc\xaf\x27\x1c',
  RAR: 'Rar!\x1a\x07',
  xz: '\xfd7zXZ\x00',
  bzip2: 'BZh',
  Zstandard: '\x28\xb5\x2f\xfd',
  LZ4: '\x04\x22\x4d\x18',
  lzip: 'LZIP',
  compress: '\x1f\x9d',
  cabinet: 'MSCF',
  cpio: '07070',
  'split zip': 'PK\x07\x08',
  'armored age': '-----BEGIN AGE ENCRYPTED FILE',
  PGP: '-----BEGIN PGP MESSAGE',
});

/** A zip is read from its end, so anything may come before it, such as a program that unpacks it. */
async function endsAsZip(path: string): Promise<boolean> {
  const tail = await readEnd(path, 'last', ZIP_END_BYTES + 0xffff);
  const at = tail.lastIndexOf('PK\x05\x06');
  const comment = tail.length - at - ZIP_END_BYTES;
  return at >= 0 && comment >= 0 && tail.readUInt16LE(at + ZIP_END_BYTES - 2) === comment;
}

function kindOf(head: string): ArchiveKind | undefined {
  if (head.startsWith('PK\x03\x04') || head.startsWith('PK\x05\x06')) return 'zip';
  if (head.startsWith('\x1f\x8b')) return 'gzip';
  if (head.startsWith('age-encryption.org/')) return 'age';
  return head.startsWith('ustar', 257) ? 'tar' : undefined;
}

const otherFormat = (head: string): string | undefined =>
  OTHER_FORMATS.find(([, magic]) => head.startsWith(magic))?.[0];

/** By content, since names change in transit. */
export async function archiveKind(path: string): Promise<ArchiveKind | undefined> {
  return kindOf((await readEnd(path, 'first', HEAD_BYTES)).toString('latin1'));
}

/** A file that has other files in it. A gzip of a single capture or log has none. */
export interface Container {
  format: string;
  canOpen: boolean;
}

export async function containerAt(path: string): Promise<Container | undefined> {
  const bytes = await readEnd(path, 'first', HEAD_BYTES);
  const head = bytes.toString('latin1');
  const kind = kindOf(head);
  if (kind !== 'gzip') {
    const format = kind ?? otherFormat(head) ?? ((await endsAsZip(path)) && 'self-extracting zip');
    return format ? { format, canOpen: kind !== undefined } : undefined;
  }
  let inner: string;
  try {
    inner = gunzipSync(bytes, { finishFlush: constants.Z_SYNC_FLUSH }).toString('latin1', 0, 512);
  } catch {
    // Unpacking it will say what is wrong with it.
    return { format: kind, canOpen: true };
  }
  const format = kindOf(inner) ?? otherFormat(inner);
  return format ? { format: `gzipped ${format}`, canOpen: format === 'tar' } : undefined;
}

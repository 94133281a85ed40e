/** Tells archives apart by their bytes, each given as a character. */

export type ArchiveKind = 'zip' | 'gzip' | 'tar' | 'age';

/** Deflate expands at most about a thousand times, which bounds what a look inside can cost. */
export const HEAD_BYTES = 8192;
const ZIP_END_BYTES = 22;
export const TAIL_BYTES = ZIP_END_BYTES + 0xffff;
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
function endsAsZip(tail: string): boolean {
  const at = tail.lastIndexOf('PK\x05\x06');
  const comment = tail.length - at - ZIP_END_BYTES;
  const stated =
    tail.charCodeAt(at + ZIP_END_BYTES - 2) + 256 * tail.charCodeAt(at + ZIP_END_BYTES - 1);
  return at >= 0 && stated === comment;
}

export function kindOf(head: string): ArchiveKind | undefined {
  if (head.startsWith('PK\x03\x04') || head.startsWith('PK\x05\x06')) return 'zip';
  if (head.startsWith('\x1f\x8b')) return 'gzip';
  if (head.startsWith('age-encryption.org/')) return 'age';
  return head.startsWith('ustar', 257) ? 'tar' : undefined;
}

const otherFormat = (head: string): string | undefined =>
  OTHER_FORMATS.find(([, magic]) => head.startsWith(magic))?.[0];

/** A file that has other files in it. A gzip of a single capture or log has none. */
export interface Container {
  format: string;
  canOpen: boolean;
}

interface Ends {
  head: string;
  tail(): Promise<string>;
  /** How a gzip's content starts. It throws if that is damaged. */
  inner(): Promise<string>;
}

export async function containerOf({ head, tail, inner }: Ends): Promise<Container | undefined> {
  const kind = kindOf(head);
  if (kind !== 'gzip') {
    const format = kind ?? otherFormat(head) ?? (endsAsZip(await tail()) && 'self-extracting zip');
    return format ? { format, canOpen: kind !== undefined } : undefined;
  }
  const start = await inner().catch(() => undefined);
  // Unpacking it will say what is wrong with it.
  if (start === undefined) return { format: kind, canOpen: true };
  const format = kindOf(start) ?? otherFormat(start);
  return format ? { format: `gzipped ${format}`, canOpen: format === 'tar' } : undefined;
}

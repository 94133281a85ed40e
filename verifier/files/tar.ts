/** Lists a tar in place. Libraries for this copy each member out of a stream, and these may be gigabytes. */
import { utf8 } from '../../core/base/lines.ts';
import type { Listed } from '../../core/storage/archive/rules.ts';
import { type Bytes, partOf } from './bytes.ts';

const BLOCK_BYTES = 512;
const CHECKSUM = { at: 148, bytes: 8 };
const MAX_EXTENSION_BYTES = 4 * 2 ** 20;
const TYPES: Record<string, Listed['type']> = { '': 'file', '0': 'file', '5': 'folder' };

export type Member = Listed & { content: Bytes };

const textIn = (field: Uint8Array): string => utf8.decode(field).replace(/\0.*/s, '');

/** In octal, or in binary where that would not fit. */
function numberIn(field: Uint8Array): number {
  if (field[0] !== 0x80) return Number(`0o0${textIn(field).trim()}`);
  return field.subarray(1).reduce((sum, byte) => sum * 256 + byte, 0);
}

function isSound(header: Uint8Array): boolean {
  const { at, bytes } = CHECKSUM;
  const sum = header.reduce(
    (total, byte, place) => total + (place >= at && place < at + bytes ? 32 : byte),
    0,
  );
  return (
    sum === numberIn(header.subarray(at, at + bytes)) &&
    textIn(header.subarray(257, 262)) === 'ustar'
  );
}

/** Each is `LENGTH KEY=VALUE` and a line end. */
function* paxFields(bytes: Uint8Array): Generator<[string, string]> {
  for (let at = 0; at < bytes.length; ) {
    const length = Number.parseInt(textIn(bytes.subarray(at, at + 12)), 10);
    const [, key, value] =
      /^\d+ ([^=]*)=(.*)\n$/s.exec(utf8.decode(bytes.subarray(at, at + length))) ?? [];
    if (key === undefined || value === undefined) return;
    yield [key, value];
    at += length;
  }
}

export async function* tarMembers(tar: Bytes): AsyncGenerator<Member, void> {
  let [next, shared] = [new Map<string, string>(), new Map<string, string>()];
  let isClosed = false;
  for (let at = 0; at < tar.size; ) {
    const header = await tar.read(at, BLOCK_BYTES);
    at += BLOCK_BYTES;
    isClosed = header.length === BLOCK_BYTES && !header.some(Boolean);
    if (isClosed || header.length < BLOCK_BYTES) continue;
    if (!isSound(header)) throw new Error('a header is damaged');
    const flag = textIn(header.subarray(156, 157));
    const isExtension = ['x', 'g', 'L', 'K'].includes(flag);
    const fields = new Map(isExtension ? [] : [...(next.size > 0 ? shared : []), ...next]);
    const size =
      flag === '5' ? 0 : Number(fields.get('size') ?? numberIn(header.subarray(124, 136)));
    if (!Number.isSafeInteger(size) || size < 0 || (isExtension && size > MAX_EXTENSION_BYTES))
      throw new Error('a header has no valid size');
    if (at + size > tar.size) throw new Error('it ends in the middle of a file');
    const content = partOf(tar, at, size);
    at += Math.ceil(size / BLOCK_BYTES) * BLOCK_BYTES;
    if (flag === 'L') next.set('path', textIn(await content.read(0, size)));
    if (flag === 'x') next = new Map([...next, ...paxFields(await content.read(0, size))]);
    if (flag === 'g') shared = new Map(paxFields(await content.read(0, size)));
    if (isExtension) continue;
    // GNU's format has other fields where POSIX has the prefix.
    const prefix = header[262] === 0 ? textIn(header.subarray(345, 500)) : '';
    const name = fields.get('path') ?? (prefix && `${prefix}/`) + textIn(header.subarray(0, 100));
    const type = TYPES[flag] ?? 'other';
    yield { name, size, content, type: type === 'file' && name.endsWith('/') ? 'folder' : type };
    next = new Map();
  }
  if (!isClosed) throw new Error('it ends before its closing block');
}

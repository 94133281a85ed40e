/**
 * Tar, byte for byte. tar-stream reads names and attributes as UTF-8, which would corrupt a file's
 * capabilities, so here every text is Latin-1: one character for each byte.
 */
export const BLOCK = 512;
export const TYPE = { file: '0', link: '1', symlink: '2', device: '3', folder: '5' } as const;
export const END_OF_TAR = Buffer.alloc(2 * BLOCK);

/** Where a header holds each, and how long it is. */
const FIELD = {
  name: [0, 100],
  mode: [100, 8],
  size: [124, 12],
  checksum: [148, 8],
  type: [156, 1],
  link: [157, 100],
  magic: [257, 8],
  prefix: [345, 155],
} as const;
const USTAR = 'ustar\x0000';

export type Records = Map<string, string>;

export const padding = (size: number): number => -size & (BLOCK - 1);

export function textOf(header: Buffer, field: keyof typeof FIELD): string {
  const [at, length] = FIELD[field];
  return header.toString('latin1', at, at + length).replace(/\0.*/s, '');
}

export function nameOf(header: Buffer): string {
  const prefix = textOf(header, 'magic') === 'ustar' && textOf(header, 'prefix');
  return prefix ? `${prefix}/${textOf(header, 'name')}` : textOf(header, 'name');
}

export function sizeOf(header: Buffer): number {
  const [at, length] = FIELD.size;
  if (header[at] === 0x80) return header.readUIntBE(at + length - 6, 6);
  return Number.parseInt(textOf(header, 'size').trim() || '0', 8);
}

export function parseRecords(bytes: Buffer): Records {
  const records: Records = new Map();
  for (let rest = bytes.toString('latin1'); rest; ) {
    const [start, length, key] = /^(\d+) ([^=]*)=/.exec(rest) ?? [];
    if (!start || Number(length) <= start.length) throw new Error('an extended header is damaged');
    records.set(String(key), rest.slice(start.length, Number(length) - 1));
    rest = rest.slice(Number(length));
  }
  return records;
}

function record([key, value]: [string, string]): string {
  const body = ` ${key}=${value}\n`;
  return `${body.length + String(body.length + String(body.length).length).length}${body}`;
}

function headerOf(from: Buffer, type: string, size: number): Buffer {
  const header = Buffer.from(from);
  const put = (field: keyof typeof FIELD, text: string): void => {
    const [at, length] = FIELD[field];
    header.fill(0, at, at + length).write(text, at, length, 'latin1');
  };
  put('name', 'entry');
  put('prefix', '');
  put('type', type);
  put('size', (size < 8 ** 11 ? size : 0).toString(8).padStart(11, '0'));
  put('magic', USTAR);
  put('checksum', ' '.repeat(8));
  const sum = header.reduce((total, byte) => total + byte, 0);
  put('checksum', sum.toString(8).padStart(7, '0'));
  return header;
}

function plainHeader(mode: number): Buffer {
  const header = Buffer.alloc(BLOCK);
  header.write(mode.toString(8).padStart(7, '0'), FIELD.mode[0]);
  return header;
}

export interface Entry {
  path: string;
  type: string;
  size?: number;
  link?: string;
  /** The header to take its mode, owner, time and device numbers from. */
  like?: Buffer;
  records?: Records;
}

/** All that comes before an entry's content. */
export function entryStart({
  path,
  type,
  size = 0,
  link,
  like,
  records = new Map(),
}: Entry): Buffer {
  const all: Records = new Map([...records, ['path', path], ['size', String(size)]]);
  if (link !== undefined) all.set('linkpath', link);
  const extended = Buffer.from([...all].map(record).join(''), 'latin1');
  return Buffer.concat([
    headerOf(plainHeader(0o644), 'x', extended.length),
    extended,
    Buffer.alloc(padding(extended.length)),
    headerOf(like ?? plainHeader(type === TYPE.folder ? 0o755 : 0o644), type, size),
  ]);
}

export function fileEntry(path: string, content: Buffer | string): Buffer {
  const bytes = Buffer.from(content);
  const start = entryStart({ path, type: TYPE.file, size: bytes.length });
  return Buffer.concat([start, bytes, Buffer.alloc(padding(bytes.length))]);
}

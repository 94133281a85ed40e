import { createReadStream } from 'node:fs';
import { open, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { createGunzip } from 'node:zlib';
import { errnoOf, StudioError } from '../base/errors.ts';
import { unlessMissing } from '../base/files.ts';
import { positiveSetting } from '../base/settings.ts';
import { decodeUnicode } from '../base/unicode.ts';
import type { Source } from '../format/source.ts';
import { folderSource } from '../storage/folder/folder-source.ts';
import { LIMITS } from './limits.ts';

/** A file read by ranges, so that its size costs no memory. */
export interface ByteFile {
  size: number;
  /** Fills `into` from `offset` on, and returns how much. */
  read(offset: number, into: Uint8Array): Promise<number>;
}

export type LooseKind = 'capture' | 'cast';

const HEAD_BYTES = 64 * 1024;
/** As for an archive: any gzip file may expand this far, and beyond that by a ratio. */
const FREE_BYTES = 256 * 2 ** 20;
const USUAL_RATIO = 200;
const CAPTURE_MAGIC = /^(a1b2c3d4|d4c3b2a1|a1b23c4d|4d3cb2a1|a1b2cd34|34cdb2a1|0a0d0d0a)/;

export function fileInSource(source: Source, key: string, size: number): ByteFile {
  return { size, read: (offset, into) => source.read(key, offset, into) };
}

export async function readBytes(file: ByteFile, offset: number, length: number): Promise<Buffer> {
  const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(length, file.size - offset)));
  return bytes.subarray(0, await file.read(offset, bytes));
}

/** Through a folder's source, whose blocking reads are quicker than the thread pool's. */
async function fileAt(path: string): Promise<ByteFile> {
  const real = await realpath(path);
  return fileInSource(folderSource(dirname(real)), basename(real), (await stat(real)).size);
}

const isGzip = (head: Buffer): boolean => head[0] === 0x1f && head[1] === 0x8b;

/** Hands over up to `limit` bytes, and returns why that was not everything. */
async function gunzip(
  path: string,
  limit: number,
  take: (bytes: Buffer) => unknown,
): Promise<string | undefined> {
  const packed = createReadStream(path);
  const unpacked = createGunzip({ chunkSize: 256 * 1024 });
  let total = 0;
  let taken: Promise<unknown> = Promise.resolve();
  try {
    // Not `for await`, which drops what was unpacked just before an error.
    return await new Promise<string | undefined>((resolve, reject) => {
      packed.on('error', reject).pipe(unpacked).on('end', resolve);
      unpacked.on('error', (error) =>
        resolve(
          `The gzip data is ${errnoOf(error) === 'Z_BUF_ERROR' ? 'cut short' : 'damaged'} after ${total} unpacked bytes.`,
        ),
      );
      unpacked.on('data', (bytes: Buffer) => {
        total += bytes.length;
        packed.pause();
        taken = taken.then(() => take(bytes)).then(() => packed.resume());
        taken.catch(reject);
        if (total < limit) return;
        unpacked.destroy();
        resolve(
          `Only the first ${total} unpacked bytes are read. Unpack it yourself to see the rest.`,
        );
      });
    });
  } finally {
    packed.destroy();
    await taken;
  }
}

function kindOfHead(head: Buffer): LooseKind | undefined {
  if (CAPTURE_MAGIC.test(head.toString('hex', 0, 4))) return 'capture';
  const text = decodeUnicode(head);
  const hasVersion = /"version"\s*:\s*\d/.test(text) && /"(width|term)"\s*:/.test(text);
  const isCast = /^\s*\{/.test(text) && (hasVersion || /"stdout"\s*:\s*\[\s*\[/.test(text));
  return isCast ? 'cast' : undefined;
}

/** What a file holds, by its content and never its name. Undefined for anything but a plain file. */
export async function kindOfFile(path: string): Promise<LooseKind | undefined> {
  if (!(await unlessMissing(stat(path)))?.isFile()) return undefined;
  const head = await readBytes(await fileAt(path), 0, HEAD_BYTES);
  if (!isGzip(head)) return kindOfHead(head);
  const pieces: Buffer[] = [];
  await gunzip(path, HEAD_BYTES, (bytes) => pieces.push(bytes));
  return kindOfHead(Buffer.concat(pieces));
}

export function notReplayable(path: string): StudioError {
  return new StudioError(
    'not-a-recording',
    `${path} is neither a packet capture nor an asciicast.`,
    'Choose a pcap, pcapng or asciicast file, plain or gzip, or the folder of a record.',
  );
}

/** A gzip file is unpacked into `scratch` first, since it cannot be read by ranges. */
export async function openLoose(
  path: string,
  scratch: string,
  notice: (text: string) => void,
): Promise<ByteFile> {
  const file = await fileAt(path);
  if (!isGzip(await readBytes(file, 0, 2))) return file;
  const expanded = file.size * positiveSetting('ARCHIVE_RATIO', USUAL_RATIO);
  const limit = Math.min(LIMITS.unpackedBytes, Math.max(FREE_BYTES, expanded));
  const copy = join(scratch, 'unpacked');
  const handle = await open(copy, 'w');
  try {
    const trouble = await gunzip(path, limit, (bytes) => handle.appendFile(bytes));
    if (trouble) notice(trouble);
  } finally {
    await handle.close();
  }
  return fileAt(copy);
}

import { createReadStream, mkdirSync, writeFileSync } from 'node:fs';
import { open, stat, statfs } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import type yauzl from 'yauzl';
import { errnoOf, StudioError } from '../../base/errors.ts';
import { streamAtMost } from '../../base/files.ts';
import { positiveSetting } from '../../base/settings.ts';
import type { VerifyProgress } from '../../verify/report.ts';
import type { Deflate64Members } from './deflate64.ts';
import { archiveKind } from './kind.ts';
import { readTar } from './read-tar.ts';
import { openZip } from './read-zip.ts';
import {
  type Allowance,
  allowanceOf,
  DEFLATE64,
  damagedArchive,
  expandsTooFar,
  type Listed,
  MAX_RATIO,
  repeatsName,
  requireOpenable,
  safeParts,
  tooManyFiles,
  zipMember,
} from './rules.ts';

/** A record is mostly such files. One blocking write of each is several times quicker than a stream. */
const SMALL_BYTES = 256 * 1024;
const maxRatio = (): number => positiveSetting('ARCHIVE_RATIO', MAX_RATIO);

export async function allowanceFor(path: string): Promise<Allowance> {
  return allowanceOf((await stat(path)).size, maxRatio());
}

export interface UnpackOptions {
  /** For an archive encrypted with age: the text of an identity file, or the passphrase. */
  secret?: string;
  signal?: AbortSignal;
  onProgress?(progress: VerifyProgress): void;
}

interface Member extends Listed {
  open(): Promise<AsyncIterable<Uint8Array>>;
}

async function* zipMembers(path: string, label: string): AsyncGenerator<Member> {
  // Names are checked by us, so that every format refuses an escape in the same words.
  const zip = await openZip(path, { decodeStrings: false });
  const next = (): Promise<yauzl.Entry> =>
    new Promise((resolve, reject) => {
      zip.removeAllListeners('error').once('entry', resolve).on('error', reject).readEntry();
    });
  let deflate64: Deflate64Members | undefined;
  async function contentOf(entry: yauzl.Entry): Promise<AsyncIterable<Uint8Array>> {
    const method = entry.compressionMethod;
    requireOpenable(label, entry.isEncrypted(), method);
    if (method !== DEFLATE64) return zip.openReadStreamPromise(entry);
    deflate64 ??= await (await import('./deflate64.ts')).openDeflate64(path);
    return deflate64.read(entry.relativeOffsetOfLocalHeader, entry.uncompressedSize);
  }
  try {
    for (let index = 0; index < zip.entryCount; index++) {
      const entry = await next();
      yield {
        ...zipMember(String(entry.fileName), entry.externalFileAttributes, entry.uncompressedSize),
        open: () => contentOf(entry),
      };
    }
  } finally {
    zip.close();
    await deflate64?.close();
  }
}

async function* tarMembers(
  input: Readable,
  isGzip: boolean,
  count: (bytes: number) => void,
): AsyncGenerator<Member> {
  const plain = isGzip ? createGunzip() : new PassThrough();
  pipeline(input, plain).catch((error) => plain.destroy(error));
  // Headers and padding can be a bomb too, so the whole stream is counted.
  async function* counted(): AsyncGenerator<Buffer> {
    for await (const piece of plain) {
      count(piece.length);
      yield piece;
    }
  }
  for await (const { header, content } of readTar(counted())) {
    const { name, type, size = 0 } = header;
    const kind = type === 'file' ? 'file' : type === 'directory' ? 'folder' : 'other';
    yield { name, size, type: kind, open: async () => content };
  }
}

async function membersOf(
  path: string,
  label: string,
  secret: string | undefined,
  count: (bytes: number) => void,
): Promise<AsyncIterable<Member>> {
  const kind = await archiveKind(path);
  if (kind === 'zip') return zipMembers(path, label);
  if (kind !== 'age') return tarMembers(createReadStream(path), kind === 'gzip', count);
  const { decrypt } = await import('./age.ts');
  return tarMembers(Readable.from(await decrypt(path, secret)), true, count);
}

async function sizeGuard(
  path: string,
  into: string,
  allowed: number,
): Promise<(bytes: number) => void> {
  const { bavail, bsize } = await statfs(into);
  return (bytes) => {
    if (bytes > allowed) throw expandsTooFar(path, maxRatio());
    if (bytes > bavail * bsize) {
      const message = `There is no room to unpack ${path} in ${dirname(into)}.`;
      throw new StudioError(
        'disk-full',
        message,
        'Free some space, or unpack it elsewhere yourself.',
      );
    }
  };
}

/** A write stream would open its file in its own time, even after a failure had been cleaned up. */
async function writeMember(member: Member, target: string, signal?: AbortSignal): Promise<void> {
  if (member.size <= SMALL_BYTES) {
    const bytes = await streamAtMost(await member.open(), member.size);
    if (!bytes) throw new Error('a file is longer than its header says');
    return writeFileSync(target, bytes, { flag: 'wx' });
  }
  const file = await open(target, 'wx');
  try {
    await pipeline(await member.open(), file.createWriteStream(), { signal });
  } finally {
    await file.close();
  }
}

/** Unpacks a zip, tar, tar.gz or encrypted tar.gz into an empty folder: plain files only, and within limits. */
export async function unpack(
  archive: string,
  into: string,
  options: UnpackOptions & {
    label?: string;
    allowance?: Allowance;
    stopsAt?(name: string): boolean;
  } = {},
): Promise<void> {
  const { secret, signal, onProgress, label: path = archive } = options;
  const allowance = options.allowance ?? (await allowanceFor(archive));
  const requireRoom = await sizeGuard(path, into, allowance.bytes);
  let [files, bytes, streamed] = [0, 0, 0];
  const count = (more: number): void => {
    streamed += more;
    requireRoom(streamed);
  };
  const made = new Set<string>();
  try {
    for await (const member of await membersOf(archive, path, secret, count)) {
      signal?.throwIfAborted();
      if (options.stopsAt?.(member.name)) return;
      bytes += member.size;
      requireRoom(bytes);
      if (++files > allowance.files) throw tooManyFiles(path);
      const parts = safeParts(path, member);
      if (member.type === 'folder') continue;
      const target = join(into, ...parts);
      if (!made.has(dirname(target))) mkdirSync(dirname(target), { recursive: true });
      made.add(dirname(target));
      await writeMember(member, target, signal);
      onProgress?.({ files, totalFiles: 0, bytes });
    }
  } catch (error) {
    const errno = errnoOf(error) ?? '';
    if (['EEXIST', 'ENOTDIR', 'EISDIR'].includes(errno)) throw repeatsName(path);
    if (error instanceof StudioError || signal?.aborted || ['ENOSPC', 'EACCES'].includes(errno))
      throw error;
    throw damagedArchive(path, error);
  } finally {
    allowance.bytes -= Math.max(bytes, streamed);
    allowance.files -= files;
  }
}

import { randomUUID } from 'node:crypto';
import { chmod, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { errnoOf, StudioError } from '../../core/base/errors.ts';
import { checkUploadSize, UPLOAD_LIMITS, type UploadSize } from './upload-limits.ts';

const LONGEST_PATH = 1024;
const FORBIDDEN_IN_NAME = process.platform === 'win32' ? /[\0\\:]|[. ]$/ : /[\0\\]/;

const folderPrefix = (): string => join(tmpdir(), 'range-studio-upload-');

export function isUploaded(path: string): boolean {
  return path.startsWith(folderPrefix());
}

/** Names an uploaded file by its path in the drop. */
export function withoutUploadFolder(text: string): string {
  const [start, ...rests] = text.split(folderPrefix());
  return start + rests.map((rest) => rest.replace(/^\w{6}[\\/]?/, '')).join('');
}

function invalidPath(path: string, reason: string): StudioError {
  return new StudioError(
    'invalid-upload-path',
    `${JSON.stringify(path.slice(0, 200))} cannot be uploaded: ${reason}.`,
    'Rename it, or use Open to read it in place.',
  );
}

function namesOf(path: string): string[] {
  if (path.length > LONGEST_PATH) throw invalidPath(path, `it is over ${LONGEST_PATH} characters`);
  const names = path.split('/');
  if (names.some((name) => ['', '.', '..'].includes(name) || FORBIDDEN_IN_NAME.test(name))) {
    throw invalidPath(path, 'it is not a plain relative path');
  }
  return names;
}

/** Reads a stream as runs of given lengths, one after another. */
function cutter(content: AsyncIterator<Uint8Array>): (size: number) => AsyncIterable<Uint8Array> {
  let held: Uint8Array = new Uint8Array();
  return async function* take(size) {
    for (let left = size; left > 0; ) {
      if (held.length === 0) {
        const next = await content.next();
        if (next.done)
          throw new StudioError('upload-failed', 'The upload was cut short.', 'Drop it again.');
        held = next.value;
      }
      const piece = held.subarray(0, left);
      held = held.subarray(piece.length);
      left -= piece.length;
      yield piece;
    }
  };
}

async function storeFile(
  target: string,
  path: string,
  content: AsyncIterable<Uint8Array>,
): Promise<void> {
  let start = Buffer.alloc(0);
  async function* noted(): AsyncGenerator<Uint8Array> {
    for await (const chunk of content) {
      if (start.length < 2) start = Buffer.concat([start, chunk.subarray(0, 2)]);
      yield chunk;
    }
  }
  try {
    await mkdir(dirname(target), { recursive: true });
    await writeFile(target, noted(), { flag: 'wx' });
  } catch (error) {
    if (errnoOf(error) === 'ENAMETOOLONG') throw invalidPath(path, 'its name is too long');
    if (errnoOf(error) !== 'EEXIST' && errnoOf(error) !== 'ENOTDIR') throw error;
    throw invalidPath(path, 'another file has that name');
  }
  // A browser does not tell a file's mode, and a recipe's scripts must be executable.
  if (start.toString().startsWith('#!')) await chmod(target, 0o755);
}

/** Copies of what was dropped in a browser, each in a private temporary folder. */
export class Uploads {
  readonly #limits: UploadSize;
  readonly #drops = new Map<string, UploadSize & { folder: string }>();

  constructor(limits: UploadSize = UPLOAD_LIMITS) {
    this.#limits = limits;
  }

  async begin(): Promise<{ id: string; folder: string }> {
    const id = randomUUID();
    const folder = await mkdtemp(folderPrefix());
    this.#drops.set(id, { folder, files: 0, bytes: 0 });
    return { id, folder };
  }

  /**
   * `content` is the files end to end, each listed as `<size>:<path>`. A record has thousands of
   * small files, which would be slow to send one at a time.
   */
  async store(id: string, listing: string[], content: AsyncIterator<Uint8Array>): Promise<void> {
    const drop = this.#drops.get(id);
    if (!drop) throw new StudioError('unknown-upload', 'That upload has ended.', 'Drop it again.');
    const take = cutter(content);
    for (const entry of listing) {
      const [, size, path] = /^(\d+):(.*)$/s.exec(entry) ?? [];
      if (path === undefined) throw invalidPath(entry, 'it has no size');
      const target = join(drop.folder, ...namesOf(path));
      drop.files += 1;
      drop.bytes += Number(size);
      checkUploadSize(drop, this.#limits);
      await storeFile(target, path, take(Number(size)));
    }
  }

  async discard(id: string): Promise<void> {
    const drop = this.#drops.get(id);
    this.#drops.delete(id);
    if (drop) await rm(drop.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  async discardAll(): Promise<void> {
    await Promise.all([...this.#drops.keys()].map((id) => this.discard(id)));
  }
}

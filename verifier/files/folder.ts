/** Files by name, as they were dropped or unpacked. */
import { charactersOf } from '../../core/base/bytes.ts';
import { StudioError } from '../../core/base/errors.ts';
import { isLitter } from '../../core/format/litter.ts';
import { LIMITS } from '../../core/format/record/limits.ts';
import type { Source } from '../../core/format/source.ts';
import {
  type Container,
  containerOf,
  HEAD_BYTES,
  TAIL_BYTES,
} from '../../core/storage/archive/marks.ts';
import { type Bytes, partOf, piecesOf, release, streamOf } from './bytes.ts';

export class Folder extends Map<string, Folder | Bytes> {
  /** False when that name, or one on the way to it, is taken. */
  put([name = '', ...rest]: string[], file: Bytes): boolean {
    if (rest.length === 0) return !this.has(name) && Boolean(this.set(name, file));
    if (!this.has(name)) this.set(name, new Folder());
    return this.folder(name)?.put(rest, file) ?? false;
  }

  folder(name: string): Folder | undefined {
    const found = this.get(name);
    return found instanceof Folder ? found : undefined;
  }

  file(key: string): Bytes | undefined {
    const names = key.split('/');
    const last = names.pop() ?? '';
    const found = names
      .reduce<Folder | undefined>((folder, name) => folder?.folder(name), this)
      ?.get(last);
    return found instanceof Folder ? undefined : found;
  }

  get names(): string[] {
    return [...this.keys()].sort();
  }
}

export const headOf = async (file: Bytes, length = HEAD_BYTES): Promise<string> =>
  charactersOf(await file.read(0, length));
export const tailOf = async (file: Bytes, length: number): Promise<string> =>
  charactersOf(await file.read(Math.max(0, file.size - length), length));

/** Undefined when it is over the limit. */
export async function contentOf(
  file: Bytes | undefined,
  limit: number,
): Promise<Uint8Array | undefined> {
  return file && file.size <= limit ? file.read(0, file.size) : undefined;
}

async function startOfGzip(file: Bytes): Promise<string> {
  let start = '';
  const stream = streamOf(partOf(file, 0, Math.min(file.size, HEAD_BYTES)), 512);
  for await (const piece of piecesOf(stream.pipeThrough(new DecompressionStream('gzip')))) {
    start += charactersOf(piece.subarray(0, 512));
    if (start.length >= 512) break;
  }
  return start;
}

export async function containerIn(file: Bytes): Promise<Container | undefined> {
  return containerOf({
    head: await headOf(file),
    tail: () => tailOf(file, TAIL_BYTES),
    inner: () => startOfGzip(file),
  });
}

/** Without its litter, by the same rule as a folder on disk. */
export function sourceOf(root: Folder, location: string): Source {
  const tooLarge = (excess: string): StudioError => {
    const hint = 'Choose the folder of one record: the one that holds "manifests" and "chunks".';
    return new StudioError('record-too-large', `${location} holds ${excess}.`, hint);
  };
  async function walk(
    folder: Folder,
    prefix: string,
    depth: number,
    keys: string[],
  ): Promise<string[]> {
    if (depth > LIMITS.folderDepth)
      throw tooLarge(`folders nested more than ${LIMITS.folderDepth} deep`);
    for (const [name, found] of folder) {
      const isFolder = found instanceof Folder;
      if (isLitter(name) && (depth === 0 || (!isFolder && !(await containerIn(found))))) continue;
      if (isFolder) await walk(found, `${prefix}${name}/`, depth + 1, keys);
      else if (keys.push(prefix + name) > LIMITS.files)
        throw tooLarge(`more than ${LIMITS.files} files`);
    }
    return keys;
  }
  return {
    location,
    list: (name) =>
      name === undefined
        ? walk(root, '', 0, [])
        : walk(root.folder(name) ?? new Folder(), `${name}/`, 1, []),
    size: async (key) => root.file(key)?.size,
    async read(key, offset, into) {
      const bytes = (await root.file(key)?.read(offset, into.length)) ?? new Uint8Array();
      const { length } = bytes;
      into.set(bytes);
      release(bytes);
      return length;
    },
  };
}

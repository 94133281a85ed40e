/** A guest's layer, moved into a folder so that it can be a layer of a pod's own image. */
import { posix } from 'node:path';
import { messageOf, StudioError } from '../../base/errors.ts';
import {
  BLOCK,
  END_OF_TAR,
  entryStart,
  nameOf,
  padding,
  parseRecords,
  type Records,
  sizeOf,
  TYPE,
  textOf,
} from './tar-blocks.ts';

const WHITEOUT = '.wh.';
const OPAQUE = '.wh..wh..opq';
const LONGEST_EXTENDED_HEADER = 2 ** 20;
const LONG_NAMES: Record<string, string> = { L: 'path', K: 'linkpath' };
/** Any other could rename the entry, or speak to the node's own overlay. */
const KEPT_RECORDS = /^(uid|gid|mtime|SCHILY\.xattr\.(?!trusted\.).*)$/s;

class Reader {
  readonly #pieces: AsyncIterator<Buffer>;
  #rest: Buffer = Buffer.alloc(0);

  constructor(source: AsyncIterable<Buffer>) {
    this.#pieces = source[Symbol.asyncIterator]();
  }

  async hasMore(): Promise<boolean> {
    while (this.#rest.length === 0) {
      const { done, value } = await this.#pieces.next();
      if (done) return false;
      this.#rest = value;
    }
    return true;
  }

  async *pieces(size: number): AsyncGenerator<Buffer> {
    for (let left = size; left > 0; ) {
      if (!(await this.hasMore())) throw new Error('it is cut short');
      const piece = this.#rest.subarray(0, left);
      this.#rest = this.#rest.subarray(piece.length);
      left -= piece.length;
      yield piece;
    }
  }

  async bytes(size: number): Promise<Buffer> {
    const pieces: Buffer[] = [];
    for await (const piece of this.pieces(size)) pieces.push(piece);
    return Buffer.concat(pieces);
  }
}

/** Reads up to the next entry's content. Undefined at the end. */
async function nextHeader(
  reader: Reader,
): Promise<{ header: Buffer; records: Records } | undefined> {
  let records: Records = new Map();
  while (await reader.hasMore()) {
    const header = await reader.bytes(BLOCK);
    if (!header.some(Boolean)) return undefined;
    const type = textOf(header, 'type');
    if (!/[xgLK]/.test(type)) return { header, records };
    const size = sizeOf(header);
    if (!(size >= 0 && size <= LONGEST_EXTENDED_HEADER)) throw new Error('a header is too long');
    const bytes = (await reader.bytes(size + padding(size))).subarray(0, size);
    const key = LONG_NAMES[type];
    if (key) records.set(key, bytes.toString('latin1').replace(/\0.*/s, ''));
    else if (type === 'x') records = new Map([...records, ...parseRecords(bytes)]);
  }
  return undefined;
}

export function* ancestorsOf(path: string): Generator<string> {
  for (let at = path.indexOf('/', 1); at > 0; at = path.indexOf('/', at + 1))
    yield path.slice(0, at);
}

async function* entries(
  reader: Reader,
  folder: string,
  removed: Set<string>,
): AsyncGenerator<Buffer> {
  const symlinks = new Set<string>();
  // Through a link, a guest's image could write over the programs of the pod that holds it.
  const inside = (name: string): string => {
    const path = posix.resolve('/', name);
    if (![...ancestorsOf(path)].some((each) => symlinks.has(each))) return path;
    throw new Error(`it writes ${path} through a symbolic link`);
  };
  yield entryStart({ path: folder, type: TYPE.folder });
  for (let next = await nextHeader(reader); next; next = await nextHeader(reader)) {
    const { header, records } = next;
    const name = records.get('path') || nameOf(header);
    const type = textOf(header, 'type') || (name.endsWith('/') ? TYPE.folder : TYPE.file);
    const path = inside(name);
    const size = type === TYPE.file ? Number(records.get('size') ?? sizeOf(header)) : 0;
    const isSparse = [...records.keys()].some((key) => key.startsWith('GNU.sparse.'));
    if (!/[0-6]/.test(type) || isSparse || !(Number.isSafeInteger(size) && size >= 0))
      throw new Error(`${path} is sparse, or of a kind that images do not hold`);
    const { dir, base } = posix.parse(path);
    if (base.startsWith(WHITEOUT) || path === '/') {
      if (base === OPAQUE) removed.add(dir);
      else if (base) removed.add(posix.join(dir, base.slice(WHITEOUT.length)));
      for await (const _ of reader.pieces(size + padding(size)));
      continue;
    }
    const target = records.get('linkpath') || textOf(header, 'link');
    const linked = type === TYPE.link ? inside(target) : undefined;
    if (type === TYPE.symlink || (linked && symlinks.has(linked))) symlinks.add(path);
    else symlinks.delete(path);
    yield entryStart({
      path: folder + path,
      type,
      size,
      link: linked ? folder + linked : type === TYPE.symlink ? target : undefined,
      like: header,
      records: new Map([...records].filter(([key]) => KEPT_RECORDS.test(key))),
    });
    yield* reader.pieces(size + padding(size));
  }
  yield END_OF_TAR;
}

/**
 * The tar again, with everything under `folder`. The node would act on its whiteouts, so they are
 * left out, and `removed` is given the paths that they hide in the layers below.
 */
export async function* nestLayer(
  tar: AsyncIterable<Buffer>,
  folder: string,
  removed: Set<string>,
): AsyncGenerator<Buffer> {
  try {
    yield* entries(new Reader(tar), folder, removed);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code) throw error;
    throw new StudioError(
      'unsupported-layer',
      `The layer ${posix.basename(folder)} of a guest's image cannot go to a cluster: ${messageOf(error)}.`,
      'Flatten that image with `docker export` and `docker import`, or run the range on an engine.',
    );
  }
}

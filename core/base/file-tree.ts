/** A file or folder of the user's, listed once so that it can be hashed, copied or packed. */
import { createHash } from 'node:crypto';
import { createReadStream, type Stats } from 'node:fs';
import { chmod, copyFile, lstat, mkdir, readdir, readlink, symlink } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { type Header, type Pack, pack } from 'tar-stream';
import { StudioError } from './errors.ts';
import { lstatForLinux } from './file-modes.ts';

const MAX_ENTRIES = 200_000;
const MAX_BYTES = 4 * 2 ** 30;

interface TreeEntry {
  /** From the root, with `/`. The root's own is empty. */
  path: string;
  stats: Stats;
  /** Where a link leads. It is never followed. */
  link?: string;
}

export interface FileTree {
  root: string;
  /** Each folder comes before what it holds. Sockets, pipes and devices are left out. */
  entries: TreeEntry[];
}

export interface TreeFilter {
  keeps(path: string): boolean;
  /** Whether a folder that is not kept may hold something that is. */
  enters(path: string): boolean;
}

export async function listTree(root: string, filter?: TreeFilter): Promise<FileTree> {
  const entries: TreeEntry[] = [];
  let [seen, bytes] = [0, 0];
  async function visit(path: string): Promise<void> {
    const file = join(root, path);
    const stats = await lstatForLinux(file);
    const isKept = !path || !filter || filter.keeps(path);
    if (isKept && stats.isFile()) bytes += stats.size;
    if (++seen > MAX_ENTRIES || bytes > MAX_BYTES) {
      throw new StudioError(
        'folder-too-large',
        `${root} holds more than ${MAX_ENTRIES.toLocaleString('en')} files or ${MAX_BYTES / 2 ** 30} GiB.`,
        'Name a smaller folder. For a build context, list what is not needed in .dockerignore.',
      );
    }
    if (isKept && stats.isSymbolicLink()) entries.push({ path, stats, link: await readlink(file) });
    else if (isKept && (stats.isFile() || stats.isDirectory())) entries.push({ path, stats });
    if (!stats.isDirectory() || !(isKept || filter?.enters(path))) return;
    for (const name of (await readdir(file)).sort()) await visit(posix.join(path, name));
  }
  await visit('');
  return { root, entries };
}

export function isFolder({ entries }: FileTree): boolean {
  return entries[0]?.stats.isDirectory() ?? false;
}

/** Covers paths, contents, links, the execute bit and what others may do: what any copy keeps. */
export async function treeDigest({ root, entries }: FileTree): Promise<string> {
  const hash = createHash('sha256');
  for (const { path, stats, link } of entries) {
    const shape = link ?? [stats.mode & 0o107, stats.isFile() ? stats.size : 'folder'];
    hash.update(JSON.stringify([path, shape]));
    if (!stats.isFile()) continue;
    for await (const bytes of createReadStream(join(root, path))) hash.update(bytes);
  }
  return hash.digest('hex');
}

/** Copies a tree to `target`, which may hold parts of it already. */
export async function copyTree({ root, entries }: FileTree, target: string): Promise<void> {
  for (const { path, stats, link } of entries) {
    const copy = join(target, path);
    await mkdir(stats.isDirectory() ? copy : dirname(copy), { recursive: true });
    if (stats.isDirectory()) await chmod(copy, stats.mode | 0o700);
    else if (await lstat(copy).then(Boolean, () => false)) continue;
    else if (link === undefined) await copyFile(join(root, path), copy);
    else await symlink(link, copy);
  }
}

type EntryHeader = Partial<Header> & { name: string };

/** One thing to pack, under `header.name`. The rest of the header overrides that of its root. */
export type Packed = { header: EntryHeader } & ({ tree: FileTree } | { text: string });

async function addTree(tar: Pack, { root, entries }: FileTree, given: EntryHeader): Promise<void> {
  for (const { path, stats, link } of entries) {
    const { uid, gid, mtime, size } = stats;
    const name = posix.join(given.name, path);
    const header = { mode: stats.mode & 0o7777, uid, gid, mtime, ...(!path && given), name };
    if (link !== undefined) tar.entry({ ...header, type: 'symlink', linkname: link });
    else if (stats.isDirectory()) tar.entry({ ...header, type: 'directory' });
    else await pipeline(createReadStream(join(root, path)), tar.entry({ ...header, size }));
  }
}

export function packTrees(parts: Packed[]): Readable {
  const tar = pack();
  const addAll = async (): Promise<void> => {
    for (const part of parts) {
      if ('tree' in part) await addTree(tar, part.tree, part.header);
      else tar.entry(part.header, part.text);
    }
    tar.finalize();
  };
  addAll().catch((error: Error) => tar.destroy(error));
  return Readable.from(tar);
}

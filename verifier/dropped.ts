import { StudioError } from '../core/base/errors.ts';
import { LIMITS } from '../core/format/record/limits.ts';
import type { Dropped } from './review/review.ts';

/** Around a record there may be as many folders again as in it. */
const DEEPEST = 2 * LIMITS.folderDepth;
const AT_ONCE = 64;

/** A file or a folder, by either of the two ways in which browsers give one. */
interface Item {
  name: string;
  open(): Promise<File | Item[]>;
}

function fromEntry(entry: FileSystemEntry): Item {
  async function open(): Promise<File | Item[]> {
    if (entry.isFile)
      return new Promise<File>((resolve, reject) =>
        (entry as FileSystemFileEntry).file(resolve, reject),
      );
    const reader = (entry as FileSystemDirectoryEntry).createReader();
    // Each call gives only the next few.
    const next = (): Promise<FileSystemEntry[]> =>
      new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    const items: Item[] = [];
    for (let batch = await next(); batch.length > 0; batch = await next())
      items.push(...batch.map(fromEntry));
    return items;
  }
  return { name: entry.name, open };
}

function fromHandle(handle: FileSystemHandle): Item {
  async function open(): Promise<File | Item[]> {
    if (handle.kind === 'file') return (handle as FileSystemFileHandle).getFile();
    const items: Item[] = [];
    for await (const inner of (handle as FileSystemDirectoryHandle).values())
      items.push(fromHandle(inner));
    return items;
  }
  return { name: handle.name, open };
}

async function itemOf(
  item: DataTransferItem & { getAsFileSystemHandle?(): Promise<FileSystemHandle | null> },
): Promise<Item[]> {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  if (!entry?.isDirectory) return file ? [{ name: file.name, open: async () => file }] : [];
  // In a page that was opened from disk, Chromium cannot list an entry.
  const handle = await item.getAsFileSystemHandle?.();
  return [handle ? fromHandle(handle) : fromEntry(entry)];
}

async function walk(item: Item, path: string[], found: Dropped[]): Promise<void> {
  if (path.length > DEEPEST || found.length > LIMITS.files) {
    const message = `This holds more than ${LIMITS.files} files, or folders nested more than ${DEEPEST} deep.`;
    throw new StudioError('record-too-large', message, 'Choose a folder further in.');
  }
  const opened = await item.open();
  if (!Array.isArray(opened)) return void found.push({ path: path.join('/'), file: opened });
  for (let at = 0; at < opened.length; at += AT_ONCE)
    await Promise.all(
      opened.slice(at, at + AT_ONCE).map((inner) => walk(inner, [...path, inner.name], found)),
    );
}

export async function filesDropped({ items }: DataTransfer): Promise<Dropped[]> {
  // All at once, as the list is emptied when the event has been handled.
  const dropped = await Promise.all([...items].map(itemOf));
  const found: Dropped[] = [];
  for (const item of dropped.flat()) await walk(item, [item.name], found);
  return found;
}

export function filesChosen({ files }: HTMLInputElement): Dropped[] {
  return [...(files ?? [])].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
}

/** A key, a certificate or a binding, dropped alone. None is evidence, so it is what to check that against. */
export async function isAnchorFile([first, ...others]: Dropped[]): Promise<boolean> {
  if (!first || others.length > 0 || first.file.size > LIMITS.bindingBytes) return false;
  const start = (
    await first.file
      .slice(0, 64)
      .text()
      .catch(() => '')
  ).trimStart();
  if (/^-----BEGIN (?:PUBLIC KEY|CERTIFICATE)-----/.test(start)) return true;
  try {
    const held = start.startsWith('{') && JSON.parse(await first.file.text());
    return Boolean((held.binding ?? held).seals);
  } catch {
    return false;
  }
}

import { StudioError } from '../core/base/errors.ts';
import { LIMITS } from '../core/format/record/limits.ts';
import type { Dropped } from './review/review.ts';

/** Around a record there may be as many folders again as in it. */
const DEEPEST = 2 * LIMITS.folderDepth;

async function walk(entry: FileSystemEntry, path: string[], found: Dropped[]): Promise<void> {
  if (path.length > DEEPEST || found.length > LIMITS.files) {
    const message = `This holds more than ${LIMITS.files} files, or folders nested more than ${DEEPEST} deep.`;
    throw new StudioError('record-too-large', message, 'Choose a folder further in.');
  }
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) =>
      (entry as FileSystemFileEntry).file(resolve, reject),
    );
    found.push({ path: path.join('/'), file });
    return;
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  // Each call gives only the next few.
  const next = (): Promise<FileSystemEntry[]> =>
    new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  for (let batch = await next(); batch.length > 0; batch = await next())
    await Promise.all(batch.map((inner) => walk(inner, [...path, inner.name], found)));
}

export async function filesDropped({ items }: DataTransfer): Promise<Dropped[]> {
  // The list is emptied as soon as the event has been handled.
  const dropped = [...items].map((item) => ({
    entry: item.webkitGetAsEntry(),
    file: item.getAsFile(),
  }));
  const found: Dropped[] = [];
  for (const { entry, file } of dropped) {
    if (entry?.isDirectory) await walk(entry, [entry.name], found);
    else if (file) found.push({ path: file.name, file });
  }
  return found;
}

export function filesChosen({ files }: HTMLInputElement): Dropped[] {
  return [...(files ?? [])].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
}

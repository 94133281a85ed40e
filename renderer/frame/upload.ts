import { checkUploadSize } from '../../app/uploads/upload-limits.ts';
import { StudioError } from '../../core/base/errors.ts';
import { serverUrl } from '../api/client.ts';

// As many as a browser opens to one server.
const PARALLEL_REQUESTS = 6;
// A batch's listing travels in its URL, which the server limits to 16 kB.
const BATCH = { listingCharacters: 6000, bytes: 4e6 };
const RANGE_FILE = /^(range|(docker-)?compose|.*\.clab)\.ya?ml$/;

export interface UploadProgress {
  files: number;
  totalFiles: number;
  bytes: number;
  totalBytes: number;
}

interface DroppedFile {
  path: string;
  file: File;
}

async function childrenOf(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = folder.createReader();
  const children: FileSystemEntry[] = [];
  // Each read gives at most a hundred entries; only an empty one means the end.
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((...settle) =>
      reader.readEntries(...settle),
    );
    if (batch.length === 0) return children;
    children.push(...batch);
  }
}

/** A range's history is left behind. Anywhere else, a folder named `.git` may hide evidence. */
async function* walk(
  entry: FileSystemEntry,
  path: string,
  inRange?: boolean,
): AsyncGenerator<DroppedFile> {
  if (entry.isFile) {
    const file = await new Promise<File>((...settle) =>
      (entry as FileSystemFileEntry).file(...settle),
    );
    yield { path, file };
    return;
  }
  const children = await childrenOf(entry as FileSystemDirectoryEntry);
  const isRange = inRange ?? children.some(({ name }) => RANGE_FILE.test(name));
  for (const child of children)
    if (!isRange || child.name !== '.git') yield* walk(child, `${path}/${child.name}`, isRange);
}

async function send(parameters: string[][], init: RequestInit): Promise<unknown> {
  const response = await fetch(serverUrl('/upload', parameters), init);
  const answer = await response.json();
  if (!response.ok) throw StudioError.from(answer);
  return answer;
}

function takeBatch(waiting: DroppedFile[]): { listing: string[][]; body: Blob } {
  const listing: string[][] = [];
  const files: File[] = [];
  let [characters, bytes] = [0, 0];
  while (characters < BATCH.listingCharacters && bytes < BATCH.bytes) {
    const next = waiting.pop();
    if (!next) break;
    const entry = ['file', `${next.file.size}:${next.path}`];
    listing.push(entry);
    files.push(next.file);
    characters += new URLSearchParams([entry]).toString().length;
    bytes += next.file.size;
  }
  return { listing, body: new Blob(files) };
}

async function copy(
  entry: FileSystemEntry,
  signal: AbortSignal,
  report: (progress: UploadProgress) => void,
): Promise<string> {
  // An import is named after its file's folder, which must not be the server's temporary one.
  const [, stem] = (entry.isFile && /^([^.]+).*\.ya?ml$/i.exec(entry.name)) || [];
  const root = stem ? `${stem}/${entry.name}` : entry.name;
  const waiting: DroppedFile[] = [];
  const progress = { files: 0, totalFiles: 0, bytes: 0, totalBytes: 0 };
  for await (const dropped of walk(entry, root)) {
    signal.throwIfAborted();
    progress.totalFiles = waiting.push(dropped);
    progress.totalBytes += dropped.file.size;
    checkUploadSize({ files: progress.totalFiles, bytes: progress.totalBytes });
    if (waiting.length % 100 === 1) report({ ...progress });
  }
  if (waiting.length === 0) {
    const hint = 'Drop a folder that holds `range.yaml`, or the folder of a record.';
    throw new StudioError('not-range-or-record', `"${entry.name}" holds no files.`, hint);
  }
  const { id, folder } = (await send([], { method: 'POST' })) as { id: string; folder: string };
  const sendWaiting = async (): Promise<void> => {
    while (waiting.length > 0) {
      const { listing, body } = takeBatch(waiting);
      await send([['id', id], ...listing], { method: 'PUT', body, signal });
      progress.files += listing.length;
      progress.bytes += body.size;
      report({ ...progress });
    }
  };
  const senders = Array.from({ length: PARALLEL_REQUESTS }, sendWaiting);
  try {
    await Promise.all(senders);
  } catch (error) {
    waiting.length = 0;
    await Promise.allSettled(senders);
    await send([['id', id]], { method: 'DELETE' });
    throw error;
  }
  return `${folder}/${root}`;
}

/** Copies a dropped file or folder to the server, whole or not at all, and returns its path there. */
export async function upload(...request: Parameters<typeof copy>): Promise<string> {
  const [entry, signal] = request;
  try {
    return await copy(...request);
  } catch (cause) {
    if (cause instanceof StudioError || signal.aborted) throw cause;
    throw new StudioError(
      'upload-failed',
      `"${entry.name}" could not be read and sent to the server.`,
      'Check that its files are readable and that the studio is still served, or use Open.',
      { cause },
    );
  }
}

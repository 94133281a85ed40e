/** Holds what an archive unpacks to. Past a size it goes to the browser's storage, which is on disk. */
import { concatBytes } from '@noble/hashes/utils.js';
import { StudioError } from '../../core/base/errors.ts';
import { type Bytes, blobBytes, heldBytes, PIECE_BYTES, piecesOf } from './bytes.ts';

const DATABASE_PREFIX = 'range-studio-verifier-';
const STORE = 'pieces';
const IN_MEMORY_BYTES = 64 * 2 ** 20;

let database: Promise<IDBDatabase | undefined> | undefined;

function resultOf<Value>(request: IDBRequest<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function openDatabase(): Promise<IDBDatabase> {
  const request = indexedDB.open(DATABASE_PREFIX + crypto.randomUUID());
  request.onupgradeneeded = () => request.result.createObjectStore(STORE, { autoIncrement: true });
  return resultOf(request);
}

/** Of this check, and of any whose page was closed. One that another page is using waits for that to end. */
export async function removeSpools(): Promise<void> {
  for (const { name } of await indexedDB.databases())
    if (name?.startsWith(DATABASE_PREFIX)) indexedDB.deleteDatabase(name);
}

async function onDisk(blob: Blob): Promise<Blob> {
  // A browser that allows no storage keeps it where it sees fit.
  database ??= openDatabase().catch(() => undefined);
  const opened = await database;
  if (!opened) return blob;
  const writing = opened.transaction(STORE, 'readwrite', { durability: 'relaxed' });
  const added = writing.objectStore(STORE).add(blob);
  await new Promise((resolve, reject) => {
    const hint = 'Free some space, or use the command line.';
    writing.oncomplete = resolve;
    writing.onabort = () =>
      reject(new StudioError('disk-full', 'The browser has no room to unpack this.', hint));
  });
  return resultOf(opened.transaction(STORE).objectStore(STORE).get(added.result));
}

/** `count` is told the size so far, and may throw. */
export async function spool(
  stream: ReadableStream<Uint8Array>,
  count: (bytes: number) => void,
): Promise<Bytes> {
  const blobs: Blob[] = [];
  let pieces: Uint8Array<ArrayBuffer>[] = [];
  let [size, stored] = [0, 0];
  for await (const piece of piecesOf(stream)) {
    size += piece.length;
    count(size);
    pieces.push(piece as Uint8Array<ArrayBuffer>);
    if (size - stored < 4 * PIECE_BYTES) continue;
    const blob = new Blob(pieces);
    blobs.push(size > IN_MEMORY_BYTES ? await onDisk(blob) : blob);
    [pieces, stored] = [[], size];
  }
  if (blobs.length === 0 && size <= PIECE_BYTES)
    return heldBytes(concatBytes(...pieces) as Uint8Array<ArrayBuffer>);
  return blobBytes(new Blob([...blobs, ...pieces]));
}

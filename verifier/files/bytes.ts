/** A file's content, wherever it lies: on the reviewer's disk, or inside an archive. */

export interface Bytes {
  size: number;
  /** Shorter only where the content ends. It may be shared, and is not to be changed. */
  read(offset: number, length: number): Promise<Uint8Array<ArrayBuffer>>;
  /** Where it lies in a file as it is, which another thread can then read. */
  slice?(offset: number, length: number): Blob;
}

export const PIECE_BYTES = 4 * 2 ** 20;
const BLOCK_BYTES = 2 ** 20;
const KEPT_BLOCKS = 32;
const LARGE_BYTES = 256 * 1024;
const SPARE_BUFFERS = 12;

/** Buffers are used again, since the collector would let hundreds of megabytes of them pile up. */
const spare: ArrayBuffer[] = [];
const lent = new WeakSet<Uint8Array>();

function takeBuffer(length: number): ArrayBuffer {
  const at = spare.findIndex(({ byteLength }) => byteLength >= length && byteLength <= 2 * length);
  return (
    (at >= 0 && spare.splice(at, 1)[0]) ||
    new ArrayBuffer(Math.ceil(length / LARGE_BYTES) * LARGE_BYTES)
  );
}

function fillingReader(blob: Blob): ReadableStreamBYOBReader | undefined {
  try {
    return blob.stream().getReader({ mode: 'byob' });
  } catch {
    // Not every browser has one.
    return undefined;
  }
}

/** Reads into `buffer`, which is given up for the one that is returned. */
export async function fill(
  reader: ReadableStreamBYOBReader,
  buffer: ArrayBuffer,
  size: number,
): Promise<Uint8Array<ArrayBuffer>> {
  let bytes = new Uint8Array(buffer, 0, size);
  for (let at = 0; at < size; ) {
    const { value, done } = await reader.read(bytes.subarray(at));
    if (done) throw new DOMException('It is shorter than it was.', 'NotReadableError');
    bytes = new Uint8Array(value.buffer, 0, size);
    at += value.length;
  }
  return bytes;
}

/** Nothing else refers to a reader that is being waited for, and one that was collected would never answer. */
const reading = new Map<ReadableStreamBYOBReader, Blob>();

/** Undefined in a browser that has no such reader. */
export function withFillingReader<Result>(
  blob: Blob,
  use: (reader: ReadableStreamBYOBReader) => Promise<Result>,
): Promise<Result> | undefined {
  const reader = fillingReader(blob);
  if (!reader) return undefined;
  reading.set(reader, blob);
  return use(reader).finally(() => {
    reading.delete(reader);
    reader.cancel().catch(() => {});
  });
}

async function readAll(blob: Blob): Promise<Uint8Array<ArrayBuffer>> {
  const { size } = blob;
  const bytes =
    size >= LARGE_BYTES &&
    (await withFillingReader(blob, (reader) => fill(reader, takeBuffer(size), size)));
  if (!bytes) return new Uint8Array(await blob.arrayBuffer());
  lent.add(bytes);
  return bytes;
}

export function blobBytes(blob: Blob): Bytes {
  const slice = (offset: number, length: number): Blob =>
    offset === 0 && length >= blob.size ? blob : blob.slice(offset, offset + length);
  return { size: blob.size, slice, read: (offset, length) => readAll(slice(offset, length)) };
}

/** Says that what was read is no longer needed. A part of a block that others share is left alone. */
export function release(bytes: Uint8Array<ArrayBuffer>): void {
  if (lent.delete(bytes) && spare.push(bytes.buffer) > SPARE_BUFFERS) spare.shift();
}

export function heldBytes(bytes: Uint8Array<ArrayBuffer>): Bytes {
  return {
    size: bytes.length,
    read: async (offset, length) => bytes.subarray(offset, offset + length),
  };
}

export function partOf(whole: Bytes, start: number, size: number): Bytes {
  const { slice } = whole;
  const within = (offset: number, length: number): [number, number] => [
    start + offset,
    Math.max(0, Math.min(length, size - offset)),
  ];
  return {
    size,
    read: (offset, length) => whole.read(...within(offset, length)),
    slice: slice && ((offset, length) => slice(...within(offset, length))),
  };
}

/** Keeps the values that were last asked for. */
export function recent<Key, Value>(most: number): (key: Key, make: () => Value) => Value {
  const kept = new Map<Key, Value>();
  return (key, make) => {
    const value = kept.get(key) ?? make();
    kept.delete(key);
    kept.set(key, value);
    if (kept.size > most) kept.delete(kept.keys().next().value as Key);
    return value;
  };
}

/** Each read of a file is a call to another process, and an archive has thousands of small members. */
export function readInBlocks(whole: Bytes): Bytes {
  const blocks = recent<number, ReturnType<Bytes['read']>>(KEPT_BLOCKS);
  return {
    size: whole.size,
    slice: whole.slice,
    async read(offset, length) {
      const start = offset - (offset % BLOCK_BYTES);
      if (offset + length > start + BLOCK_BYTES) return whole.read(offset, length);
      const block = await blocks(start, () => whole.read(start, BLOCK_BYTES));
      return block.subarray(offset - start, offset - start + length);
    },
  };
}

/** Small pieces suit what expands them, since each is expanded whole. */
export function streamOf(
  bytes: Bytes,
  pieceBytes = 64 * 1024,
): ReadableStream<Uint8Array<ArrayBuffer>> {
  let offset = 0;
  return new ReadableStream({
    async pull(controller) {
      const read = await bytes.read(offset, PIECE_BYTES);
      offset += read.length;
      if (read.length === 0) controller.close();
      for (let at = 0; at < read.length; at += pieceBytes)
        controller.enqueue(read.subarray(at, at + pieceBytes));
    },
  });
}

export async function* piecesOf<Piece>(stream: ReadableStream<Piece>): AsyncGenerator<Piece, void> {
  const reader = stream.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    reader.cancel().catch(() => {});
  }
}

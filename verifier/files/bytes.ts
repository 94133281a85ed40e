/** A file's content, wherever it lies: on the reviewer's disk, or inside an archive. */

export interface Bytes {
  size: number;
  /** Shorter only where the content ends. It may be shared, and is not to be changed. */
  read(offset: number, length: number): Promise<Uint8Array<ArrayBuffer>>;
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

async function fill(
  reader: ReadableStreamBYOBReader,
  size: number,
): Promise<Uint8Array<ArrayBuffer>> {
  let buffer = takeBuffer(size);
  for (let at = 0; at < size; ) {
    const { value, done } = await reader.read(new Uint8Array(buffer, at, size - at));
    if (done) throw new DOMException('It is shorter than it was.', 'NotReadableError');
    buffer = value.buffer;
    at += value.length;
  }
  return new Uint8Array(buffer, 0, size);
}

/** Nothing else refers to a reader that is being waited for, and one that was collected would never answer. */
const reading = new Map<ReadableStreamBYOBReader, Blob>();

async function readAll(blob: Blob): Promise<Uint8Array<ArrayBuffer>> {
  const reader = blob.size >= LARGE_BYTES && fillingReader(blob);
  if (!reader) return new Uint8Array(await blob.arrayBuffer());
  reading.set(reader, blob);
  try {
    const bytes = await fill(reader, blob.size);
    lent.add(bytes);
    return bytes;
  } finally {
    reading.delete(reader);
    reader.cancel().catch(() => {});
  }
}

export function blobBytes(blob: Blob): Bytes {
  return {
    size: blob.size,
    read: (offset, length) => readAll(blob.slice(offset, offset + length)),
  };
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
  return {
    size,
    read: (offset, length) =>
      whole.read(start + offset, Math.max(0, Math.min(length, size - offset))),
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

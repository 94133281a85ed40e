import { type FileHandle, open } from 'node:fs/promises';
import { Readable } from 'node:stream';
import yauzl from 'yauzl';

const PIECE_BYTES = 256 * 1024;

/** yauzl's own reader hands any offset to `fs.read`, which throws one past 2^53 where nothing can catch it. */
class BoundedReader extends yauzl.RandomAccessReader {
  readonly #file: FileHandle;
  readonly #size: number;

  constructor(file: FileHandle, size: number) {
    super();
    this.#file = file;
    this.#size = size;
  }

  async #fill(into: Buffer, position: number): Promise<Buffer> {
    const isInside = position + into.length <= this.#size;
    const read = isInside && (await this.#file.read(into, 0, into.length, position));
    if (read && read.bytesRead === into.length) return into;
    throw new Error('it points past its own end');
  }

  async *#pieces(start: number, end: number): AsyncGenerator<Buffer> {
    for (let at = start; at < end; at += PIECE_BYTES) {
      yield await this.#fill(Buffer.allocUnsafe(Math.min(PIECE_BYTES, end - at)), at);
    }
  }

  override _readStreamForRange(start: number, end: number): Readable {
    return Readable.from(this.#pieces(start, end), { objectMode: false });
  }

  override read(
    buffer: Buffer,
    offset: number,
    length: number,
    position: number,
    done: (error: Error | null) => void,
  ): void {
    this.#fill(buffer.subarray(offset, offset + length), position).then(() => done(null), done);
  }

  override close(done: (error: Error | null) => void): void {
    this.#file.close().then(() => done(null), done);
  }
}

/** Opens a zip whose entries are read one by one. The caller closes it. */
export async function openZip(path: string, options: yauzl.Options = {}): Promise<yauzl.ZipFile> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const lazily = { lazyEntries: true, autoClose: false, ...options };
    return await yauzl.fromRandomAccessReaderPromise(new BoundedReader(file, size), size, lazily);
  } catch (error) {
    await file.close();
    throw error;
  }
}

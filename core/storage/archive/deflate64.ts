/** Deflate64, which Windows writes for large zips and Node's zlib does not read. */
import { open } from 'node:fs/promises';
import { Reader, ZipReader } from '@zip.js/zip.js/lib/zip-core-native.js';

export interface Deflate64Members {
  /** The content of the member whose header is at `offset`, which must be `size` bytes. */
  read(offset: number, size: number): AsyncIterable<Uint8Array>;
  close(): Promise<void>;
}

export async function openDeflate64(path: string): Promise<Deflate64Members> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const reader = Object.assign(new Reader(undefined), {
      size,
      async readUint8Array(offset: number, length: number): Promise<Uint8Array> {
        const bytes = new Uint8Array(Math.max(0, Math.min(length, size - offset)));
        if (bytes.length > 0) await file.read(bytes, 0, bytes.length, offset);
        return bytes;
      },
    });
    const entries = await new ZipReader(reader, { useWebWorkers: false }).getEntries();
    const byOffset = new Map(entries.map((entry) => [entry.offset, entry]));
    return {
      async *read(offset, expected) {
        const entry = byOffset.get(offset);
        if (!entry || entry.directory) throw new Error('its directory can be read in two ways');
        let fail: (error: unknown) => void = () => {};
        const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>({
          start: (controller) => {
            fail = (error) => controller.error(error);
          },
        });
        entry.getData(writable).catch(fail);
        let left = expected;
        for await (const piece of readable) {
          left -= piece.length;
          if (left < 0) break;
          yield piece;
        }
        if (left !== 0) throw new Error('a member is not the size that it states');
      },
      close: () => file.close(),
    };
  } catch (error) {
    await file.close();
    throw error;
  }
}

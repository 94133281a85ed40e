import type { Sink } from '../../../format/sink.ts';
import type { Source } from '../../../format/source.ts';
import { instant } from '../clock.ts';
import { RecordWriter, type WriterOptions } from '../writer.ts';

export const at = (wall: number) => instant({ wall, monotonic: wall / 8 });

/** A sink and a source over the same files. */
export function memoryStore(files = new Map<string, Buffer>()) {
  const store: Sink & Source = {
    location: 'memory',
    async put(key, bytes) {
      if (files.has(key)) return 'exists';
      files.set(key, Buffer.from(bytes));
      return 'stored';
    },
    list: async () => [...files.keys()],
    size: async (key) => files.get(key)?.length,
    read: async (key, offset, into) => files.get(key)?.subarray(offset).copy(into) ?? 0,
  };
  return { ...store, files };
}

export function hostWriter(sink: Sink, options: Partial<WriterOptions> = {}) {
  return new RecordWriter(sink, {
    writer: 'host',
    leaseId: 'lease',
    sampleId: 'café',
    onTrouble: () => {},
    ...options,
  });
}

/** Two parts with awkward names and numbers. Returns the seal's digest. */
export async function writeSample(sink: Sink): Promise<string> {
  const writer = hostWriter(sink);
  writer.append('console/web', 'booting', at(1792054800));
  writer.append('10', Uint8Array.of(0, 255), at(0.00001));
  writer.gap('9', 'lost é😀\x7f', at(1e16), 3);
  await writer.checkpoint();
  writer.append('constructor', '', at(1792054801.25));
  writer.append('console/web', 'login:', at(1792054802.5));
  return (await writer.seal())?.digest ?? '';
}

import type { PacketIndex } from './packet-index.ts';

const BATCH_BYTES = 2 ** 20;
const OPTION = { comment: 1, name: 2, resolution: 9 };
const NANOSECOND_RESOLUTION = Buffer.of(9);

const padded = (bytes: Buffer): Buffer => Buffer.concat([bytes], (bytes.length + 3) & ~3);

function words(...values: number[]): Buffer {
  const bytes = Buffer.alloc(values.length * 4);
  for (const [place, value] of values.entries()) bytes.writeUInt32LE(value, place * 4);
  return bytes;
}

function option(code: number, value: Buffer | string): Buffer {
  const bytes = Buffer.from(value);
  return Buffer.concat(
    bytes.length > 0 ? [words(code + bytes.length * 0x10000), padded(bytes)] : [],
  );
}

function block(type: number, ...body: Buffer[]): Buffer {
  const size = body.reduce((total, part) => total + part.length, 12);
  return Buffer.concat([words(type, size), ...body, words(size)]);
}

/** An interface for each segment, times in nanoseconds, and each packet's chunk as its comment. */
export async function* pcapngOf(
  index: PacketIndex,
  ids: Uint32Array,
): AsyncGenerator<Buffer, void> {
  let batch = [block(0x0a0d0d0a, words(0x1a2b3c4d, 1, 0xffffffff, 0xffffffff))];
  let size = 0;
  const interfaces = new Map<string, number>();
  for (const id of ids) {
    const { linkType, segmentId, citation } = index.origin(id);
    const key = `${segmentId} ${linkType}`;
    if (!interfaces.has(key)) {
      interfaces.set(key, interfaces.size);
      batch.push(
        block(
          1,
          words(linkType, 0),
          option(OPTION.name, index.segment(id)),
          option(OPTION.resolution, NANOSECOND_RESOLUTION),
          words(0),
        ),
      );
    }
    const bytes = await index.bytes(id);
    const ticks = BigInt.asUintN(64, BigInt(index.time(id)?.replace('.', '') ?? 0));
    const comment = citation
      ? `${citation.stream}#${citation.seq} sha256:${citation.sha256}${citation.verified ? '' : ' UNVERIFIED'}`
      : '';
    const header = words(
      interfaces.get(key) ?? 0,
      Number(ticks >> 32n),
      Number(ticks & 0xffffffffn),
      bytes.length,
      index.lengths.get(id),
    );
    batch.push(block(6, header, padded(bytes), option(OPTION.comment, comment), words(0)));
    size += bytes.length + header.length;
    if (size < BATCH_BYTES) continue;
    yield Buffer.concat(batch);
    [batch, size] = [[], 0];
  }
  yield Buffer.concat(batch);
}

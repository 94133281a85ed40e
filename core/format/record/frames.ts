const FILE_HEADER = 24;
const PACKET_HEADER = 16;
const MICROSECOND_MAGIC = 0xa1b2c3d4;
const ETHERNET = 1;

/**
 * Visits each whole frame of a pcap chunk as our captures write them. Any other file has none.
 * `number` counts from 1 within the chunk, as Wireshark does.
 */
export function eachFrame<Bytes extends Uint8Array>(
  chunk: Bytes,
  onFrame: (frame: Bytes, wall: number, number: number) => void,
): void {
  if (chunk.length < FILE_HEADER) return;
  const view = new DataView(chunk.buffer, chunk.byteOffset, chunk.length);
  const isLittle = view.getUint32(0, true) === MICROSECOND_MAGIC;
  const word = (at: number): number => view.getUint32(at, isLittle);
  if (word(0) !== MICROSECOND_MAGIC || word(20) !== ETHERNET) return;
  for (let at = FILE_HEADER, number = 1; at + PACKET_HEADER <= chunk.length; number++) {
    const end = at + PACKET_HEADER + word(at + 8);
    if (end > chunk.length) return;
    onFrame(
      chunk.subarray(at + PACKET_HEADER, end) as Bytes,
      word(at) + word(at + 4) / 1e6,
      number,
    );
    at = end;
  }
}

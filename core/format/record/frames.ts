const FILE_HEADER = 24;
const PACKET_HEADER = 16;
const MICROSECOND_MAGIC = 0xa1b2c3d4;
const ETHERNET = 1;

/** `number` counts from 1 within the chunk, as Wireshark does. */
export type OnFrame = (frame: Buffer, wall: number, number: number) => void;

/** Visits each whole frame of a pcap chunk as our captures write them. Any other file has none. */
export function eachFrame(chunk: Buffer, onFrame: OnFrame): void {
  if (chunk.length < FILE_HEADER) return;
  const isLittle = chunk.readUInt32LE(0) === MICROSECOND_MAGIC;
  const word = (at: number): number => (isLittle ? chunk.readUInt32LE(at) : chunk.readUInt32BE(at));
  if (word(0) !== MICROSECOND_MAGIC || word(20) !== ETHERNET) return;
  for (let at = FILE_HEADER, number = 1; at + PACKET_HEADER <= chunk.length; number++) {
    const end = at + PACKET_HEADER + word(at + 8);
    if (end > chunk.length) return;
    onFrame(chunk.subarray(at + PACKET_HEADER, end), word(at) + word(at + 4) / 1e6, number);
    at = end;
  }
}

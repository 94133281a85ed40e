const FILE_HEADER = 24;
const PACKET_HEADER = 16;
const TICKS_BY_MAGIC = new Map([
  [0xa1b2c3d4, 1e6],
  [0xa1b23c4d, 1e9],
]);

export interface CapturedFrame {
  wall: number;
  /** On the wire; `bytes` may be fewer. */
  length: number;
  bytes: Buffer;
}

export interface Capture {
  linkType: number;
  frames: CapturedFrame[];
  /** The file ends in the middle of a packet. */
  cut: boolean;
}

/** Every whole packet of a classic pcap file. Undefined for anything else. */
export function readPcap(file: Buffer): Capture | undefined {
  if (file.length < FILE_HEADER) return undefined;
  const isLittle = TICKS_BY_MAGIC.has(file.readUInt32LE(0));
  const word = (at: number): number => (isLittle ? file.readUInt32LE(at) : file.readUInt32BE(at));
  const ticks = TICKS_BY_MAGIC.get(word(0));
  if (!ticks) return undefined;
  const frames: CapturedFrame[] = [];
  let at = FILE_HEADER;
  while (at + PACKET_HEADER <= file.length) {
    const end = at + PACKET_HEADER + word(at + 8);
    if (end > file.length) break;
    frames.push({
      wall: word(at) + word(at + 4) / ticks,
      length: word(at + 12),
      bytes: file.subarray(at + PACKET_HEADER, end),
    });
    at = end;
  }
  return { linkType: word(20) & 0xffff, frames, cut: at < file.length };
}

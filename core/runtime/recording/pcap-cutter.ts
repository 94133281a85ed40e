import { CANARY_ETHERTYPE, CANARY_TEXT } from '../../format/streams/coverage.ts';

const FILE_HEADER = 24;
const PACKET_HEADER = 16;
const CANARY_TEXT_OFFSET = 14;

export interface PcapChunk {
  /** A whole pcap file. */
  bytes: Buffer;
  /** The guests' traffic in it, canaries aside. */
  packets: number;
  packetBytes: number;
}

/** Cuts tcpdump's output, which arrives in arbitrary pieces, into self-contained pcap files. */
export class PcapCutter {
  readonly #canaryMac: string;
  readonly #onCanary: (nonce: string) => void;
  #header: Buffer | undefined;
  #partial: Buffer = Buffer.alloc(0);
  #whole: Buffer[] = [];
  #packets = 0;
  #packetBytes = 0;
  size = 0;

  constructor(canaryMac: string, onCanary: (nonce: string) => void) {
    this.#canaryMac = canaryMac.replaceAll(':', '');
    this.#onCanary = onCanary;
  }

  /** Whether there is anything but canaries since the last cut. */
  get hasTraffic(): boolean {
    return this.#packets > 0;
  }

  push(piece: Buffer): void {
    let bytes = this.#partial.length > 0 ? Buffer.concat([this.#partial, piece]) : piece;
    if (!this.#header && bytes.length >= FILE_HEADER) {
      this.#header = Buffer.from(bytes.subarray(0, FILE_HEADER));
      bytes = bytes.subarray(FILE_HEADER);
    }
    const end = this.#header ? this.#scan(bytes, this.#header[0] === 0xa1) : 0;
    if (end > 0) this.#whole.push(bytes.subarray(0, end));
    this.size += end;
    this.#partial = bytes.subarray(end);
  }

  /** The whole packets since the last cut, or undefined when there are none. */
  cut(): PcapChunk | undefined {
    if (!this.#header || this.size === 0) return undefined;
    const bytes = Buffer.concat([this.#header, ...this.#whole]);
    const chunk = { bytes, packets: this.#packets, packetBytes: this.#packetBytes };
    this.#whole = [];
    this.size = this.#packets = this.#packetBytes = 0;
    return chunk;
  }

  /** Counts whole packets and returns where the last one ends. */
  #scan(bytes: Buffer, bigEndian: boolean): number {
    let offset = 0;
    while (offset + PACKET_HEADER <= bytes.length) {
      const length = bigEndian ? bytes.readUInt32BE(offset + 8) : bytes.readUInt32LE(offset + 8);
      const frame = offset + PACKET_HEADER;
      if (frame + length > bytes.length) break;
      offset = frame + length;
      if (
        length >= CANARY_TEXT_OFFSET &&
        bytes.readUInt16BE(frame + 12) === CANARY_ETHERTYPE &&
        bytes.toString('hex', frame, frame + 6) === this.#canaryMac
      ) {
        const text = bytes.toString('latin1', frame + CANARY_TEXT_OFFSET, offset);
        this.#onCanary(CANARY_TEXT.exec(text)?.[1] ?? '');
      } else {
        this.#packets += 1;
        this.#packetBytes += length;
      }
    }
    return offset;
  }
}

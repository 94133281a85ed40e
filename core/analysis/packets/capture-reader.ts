/** Walks a pcap or pcapng file in blocks. */
import { type ByteFile, readBytes } from '../byte-file.ts';
import { LIMITS } from '../limits.ts';

export interface CaptureInterface {
  linkType: number;
  name?: string;
}

/** One object is reused for every packet, and `bytes` is valid only during the call. */
export interface RawPacket {
  bytes: Buffer;
  start: number;
  captured: number;
  /** On the wire. */
  length: number;
  /** Of its bytes in the file. */
  offset: number;
  /** NaN when it has no time. Two integers, because a double cannot hold nanoseconds since 1970. */
  seconds: number;
  nanoseconds: number;
  link: CaptureInterface;
}

interface NgInterface extends CaptureInterface {
  snapLength: number;
  ticksPerSecond: bigint;
  /** 0 unless it is a whole number. */
  tickNanoseconds: number;
  shift: number;
  shiftNanoseconds: number;
}

/** Small enough to stay in the processor's cache between the read and the decoding. */
const READ_BYTES = 256 * 1024;
const USUAL_SNAP_LENGTH = 262_144;
/** Routers such as the FRITZ!Box write eight more bytes before each packet. */
const MODIFIED_MAGIC = 0xa1b2cd34;
const NANOSECONDS_PER_TICK = new Map([
  [0xa1b2c3d4, 1000],
  [0xa1b23c4d, 1],
  [MODIFIED_MAGIC, 1000],
]);
const BYTE_ORDER_MAGIC = 0x1a2b3c4d;
const BLOCK = { section: 0x0a0d0d0a, interface: 1, oldPacket: 2, simplePacket: 3, packet: 6 };
const OPTION = { name: 2, resolution: 9, shift: 14, shiftNanoseconds: 19 };
const MAJOR_VERSION = { pcap: 2, pcapng: 1 };
const DAMAGED = -1;

/** From the two halves of a 64-bit count of ticks. */
function setTime(packet: RawPacket, link: NgInterface, high: number, low: number): void {
  if (link.tickNanoseconds === 0) {
    const ticks = (BigInt(high) << 32n) | BigInt(low);
    const { ticksPerSecond } = link;
    packet.seconds = Number(ticks / ticksPerSecond);
    packet.nanoseconds = Number(((ticks % ticksPerSecond) * 1_000_000_000n) / ticksPerSecond);
    return;
  }
  // Long division, 16 bits at a time, is exact in doubles and many times quicker than a bigint's.
  const divisor = 1e9 / link.tickNanoseconds;
  const upper = high * 0x10000 + (low >>> 16);
  const upperSeconds = Math.floor(upper / divisor);
  const lower = (upper - upperSeconds * divisor) * 0x10000 + (low & 0xffff);
  const lowerSeconds = Math.floor(lower / divisor);
  packet.seconds = upperSeconds * 0x10000 + lowerSeconds;
  packet.nanoseconds = (lower - lowerSeconds * divisor) * link.tickNanoseconds;
}

export class CaptureReader {
  /** Everything before this offset is whole, and has been handed over. */
  position = 0;
  /** Why the file could not be read to its end. */
  stop: 'cut' | 'damaged' | 'foreign' | undefined;
  /** Packet blocks that contradict themselves, inside sound framing. */
  skipped = 0;
  readonly #file: ByteFile;
  readonly #take: (packet: RawPacket) => void;
  readonly #packet: RawPacket = {
    bytes: Buffer.alloc(0),
    start: 0,
    captured: 0,
    length: 0,
    offset: 0,
    seconds: 0,
    nanoseconds: 0,
    link: { linkType: 0 },
  };
  #view: DataView = new DataView(new ArrayBuffer(0));
  #little = true;
  #tick = 0;
  #recordHeader = 16;
  #snapLength = USUAL_SNAP_LENGTH;
  /** By id. One whose description is invalid keeps its place, or later ids would name their neighbours. */
  #interfaces: (NgInterface | undefined)[] = [];

  constructor(file: ByteFile, take: (packet: RawPacket) => void) {
    this.#file = file;
    this.#take = take;
  }

  /** Yields after each block of the file. */
  async *read(): AsyncGenerator<void, void> {
    const head = await readBytes(this.#file, 0, 24);
    this.stop = this.#begin(head);
    let buffer = Buffer.allocUnsafe(Math.min(READ_BYTES, this.#file.size));
    while (!this.stop && this.position < this.#file.size) {
      const filled = await this.#file.read(this.position, buffer);
      const before = this.position;
      const wanted = this.#walk(buffer.subarray(0, filled));
      if (wanted === DAMAGED) this.stop = 'damaged';
      else if (this.position === before && wanted <= buffer.length) this.stop = 'cut';
      else if (this.position < this.#file.size && this.position + wanted > this.#file.size)
        this.stop = 'cut';
      else if (wanted > buffer.length) buffer = Buffer.allocUnsafe(wanted);
      yield;
    }
  }

  #use(bytes: Buffer): void {
    this.#packet.bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  #word(at: number): number {
    return this.#view.getUint32(at, this.#little);
  }

  #half(at: number): number {
    return this.#view.getUint16(at, this.#little);
  }

  #begin(head: Buffer): CaptureReader['stop'] {
    if (head.length < 4) return 'foreign';
    if (head.readUInt32LE(0) === BLOCK.section) return undefined;
    this.#use(head);
    this.#little = NANOSECONDS_PER_TICK.has(head.readUInt32LE(0));
    this.#tick = NANOSECONDS_PER_TICK.get(this.#word(0)) ?? 0;
    if (this.#tick === 0) return 'foreign';
    if (head.length < 24) return 'cut';
    if (this.#half(4) !== MAJOR_VERSION.pcap) return 'damaged';
    this.#snapLength = Math.min(LIMITS.blockBytes, Math.max(USUAL_SNAP_LENGTH, this.#word(16)));
    this.#packet.link = { linkType: this.#word(20) & 0xffff };
    if (this.#word(0) === MODIFIED_MAGIC) this.#recordHeader = 24;
    this.position = 24;
    return undefined;
  }

  /** Takes every whole item, and returns how many bytes the next needs. */
  #walk(bytes: Buffer): number {
    this.#use(bytes);
    const headerSize = this.#tick ? this.#recordHeader : 12;
    for (let at = 0; ; ) {
      if (at + headerSize > bytes.length) return headerSize;
      const size = this.#tick ? this.#recordSize(at) : this.#blockSize(at);
      if (size === DAMAGED || at + size > bytes.length) return size;
      if (this.#tick) this.#record(at, size);
      else if (this.#isReadableBlock(at, size)) this.#block(at, size);
      else return DAMAGED;
      at += size;
      this.position += size;
    }
  }

  #recordSize(at: number): number {
    const captured = this.#word(at + 8);
    // A run of zeros, as a crash leaves, would otherwise read as endless empty packets.
    const isBlank = captured === 0 && this.#word(at) === 0 && this.#word(at + 12) === 0;
    return captured > this.#snapLength || isBlank ? DAMAGED : this.#recordHeader + captured;
  }

  #record(at: number, size: number): void {
    const fraction = this.#word(at + 4) * this.#tick;
    const carried = fraction < 1e9 ? 0 : Math.floor(fraction / 1e9);
    this.#packet.seconds = this.#word(at) + carried;
    this.#packet.nanoseconds = fraction - carried * 1e9;
    this.#emit(at, this.#recordHeader, size - this.#recordHeader, this.#word(at + 12));
  }

  #emit(at: number, header: number, captured: number, length: number): void {
    const packet = this.#packet;
    packet.start = at + header;
    packet.offset = this.position + header;
    packet.captured = captured;
    packet.length = length;
    this.#take(packet);
  }

  #blockSize(at: number): number {
    if (this.#word(at) === BLOCK.section) {
      this.#little = this.#view.getUint32(at + 8, true) === BYTE_ORDER_MAGIC;
      if (this.#word(at + 8) !== BYTE_ORDER_MAGIC) return DAMAGED;
    }
    const size = this.#word(at + 4);
    return size < 12 || size % 4 !== 0 || size > LIMITS.blockBytes ? DAMAGED : size;
  }

  /** A section of another major version may lay its blocks out in any way. */
  #isReadableBlock(at: number, size: number): boolean {
    if (this.#word(at + size - 4) !== size) return false;
    if (this.#word(at) !== BLOCK.section) return true;
    return size >= 28 && this.#half(at + 12) === MAJOR_VERSION.pcapng;
  }

  #block(at: number, size: number): void {
    const type = this.#word(at);
    if (type === BLOCK.section) this.#interfaces = [];
    else if (type === BLOCK.interface) this.#interface(at, size);
    else if (type === BLOCK.simplePacket) this.#simplePacket(at, size);
    else if (type === BLOCK.packet || type === BLOCK.oldPacket) this.#timedPacket(at, size, type);
  }

  #interface(at: number, size: number): void {
    if (this.#interfaces.length < LIMITS.interfaces)
      this.#interfaces.push(size < 20 ? undefined : this.#described(at, size));
  }

  #described(at: number, size: number): NgInterface {
    const link: NgInterface = {
      linkType: this.#half(at + 8),
      snapLength: this.#word(at + 12),
      ticksPerSecond: 1_000_000n,
      tickNanoseconds: 1000,
      shift: 0,
      shiftNanoseconds: 0,
    };
    const end = at + size - 4;
    for (let option = at + 16; option + 4 <= end; ) {
      const [code, length, value] = [this.#half(option), this.#half(option + 2), option + 4];
      if (code === 0 || value + length > end) break;
      if (code === OPTION.name)
        link.name = this.#packet.bytes
          .toString('utf8', value, value + Math.min(length, 64))
          .replace(/\0+$/, '');
      if (code === OPTION.shift && length === 8)
        link.shift = Number(this.#view.getBigInt64(value, this.#little));
      if (code === OPTION.shiftNanoseconds && length === 4)
        link.shiftNanoseconds = this.#view.getInt32(value, this.#little);
      if (code === OPTION.resolution && length === 1) {
        const power = this.#view.getUint8(value);
        link.ticksPerSecond = (power & 0x80 ? 2n : 10n) ** BigInt(power & 0x7f);
        link.tickNanoseconds = power <= 9 ? 10 ** (9 - power) : 0;
      }
      option = value + ((length + 3) & ~3);
    }
    return link;
  }

  #simplePacket(at: number, size: number): void {
    const [link] = this.#interfaces;
    if (!link || size < 16) {
      this.skipped += 1;
      return;
    }
    const length = this.#word(at + 8);
    Object.assign(this.#packet, { link, seconds: Number.NaN, nanoseconds: 0 });
    this.#emit(at, 12, Math.min(length, size - 16, link.snapLength || length), length);
  }

  #timedPacket(at: number, size: number, type: number): void {
    const link = this.#interfaces[type === BLOCK.packet ? this.#word(at + 8) : this.#half(at + 8)];
    if (!link || size < 32 || this.#word(at + 20) > size - 32) {
      this.skipped += 1;
      return;
    }
    const packet = this.#packet;
    packet.link = link;
    setTime(packet, link, this.#word(at + 12), this.#word(at + 16));
    const carried = Math.floor((packet.nanoseconds + link.shiftNanoseconds) / 1e9);
    packet.seconds += link.shift + carried;
    packet.nanoseconds += link.shiftNanoseconds - carried * 1e9;
    this.#emit(at, 28, this.#word(at + 20), this.#word(at + 24));
  }
}

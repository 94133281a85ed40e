import { BIT, type FieldName, type ProtocolName, topName } from './fields.ts';

export interface PacketLayer {
  name: ProtocolName;
  start: number;
  fields: {
    name: FieldName;
    value: number | string;
    text: string;
    start: number;
    length: number;
  }[];
}

/** Thrown by a read past the captured bytes. Made once, since a stack trace for each is slow. */
const CUT_SHORT = new RangeError('The packet ends here.');

/** An address is told by its size in bytes. */
export const ADDRESS = { none: 0, ipv4: 4, mac: 6, ipv6: 16 } as const;

export function addressText(bytes: Buffer, at: number, size: number): string {
  if (size === ADDRESS.ipv4)
    return `${bytes[at]}.${bytes[at + 1]}.${bytes[at + 2]}.${bytes[at + 3]}`;
  const hex = bytes.toString('hex', at, at + size);
  if (size !== ADDRESS.ipv6) return hex.replace(/..(?!$)/g, '$&:');
  if (hex.startsWith(`${'0'.repeat(20)}ffff`)) return `::ffff:${addressText(bytes, at + 12, 4)}`;
  // The URL parser shortens an address the standard way.
  return new URL(`http://[${hex.replace(/.{4}(?!$)/g, '$&:')}]`).hostname.slice(1, -1);
}

/** A part of an IP datagram, all of which was captured. */
export interface Fragment {
  /** With the two addresses, it tells one datagram from another. */
  identity: number;
  protocol: number;
  /** In the datagram. */
  offset: number;
  isLast: boolean;
  /** In the frame's bytes. */
  start: number;
  end: number;
}

/** The named fields of a packet, and its line in the list. */
export class Tree {
  readonly layers: PacketLayer[] = [];
  info = '';
  readonly #frame: Frame;

  constructor(frame: Frame) {
    this.#frame = frame;
  }

  add(name: FieldName, value: number | string, start = 0, length = 0, text = String(value)): void {
    this.layers.at(-1)?.fields.push({ name, value, text, start, length });
  }

  number(name: FieldName, at: number, size: 1 | 2 | 4, words?: Record<number, string>): number {
    this.#frame.need(at + size);
    const value = this.#frame.bytes.readUIntBE(at, size);
    this.add(name, value, at, size, words?.[value] && `${words[value]} (${value})`);
    return value;
  }

  address(name: FieldName, at: number, size: number): string {
    this.#frame.need(at + size);
    const text = addressText(this.#frame.bytes, at, size);
    this.add(name, text, at, size);
    return text;
  }

  /** What a quoted packet says must not replace the error that quotes it. */
  say(info: string): void {
    if (!this.#frame.quoted) this.info = info;
  }
}

/**
 * A packet being decoded. Indexing reuses one with no tree, and `tree?.…` then skips its
 * arguments too: so one decoder serves both the index and the detail pane.
 */
export class Frame {
  bytes: Buffer = Buffer.alloc(0);
  end = 0;
  tree: Tree | undefined;
  protocols = 0;
  /** Decoding has entered the packet that an ICMP error quotes. */
  quoted = false;
  cut = false;
  /** Decoding has stopped here, until the rest of the datagram is known. */
  fragment: Fragment | undefined;
  addressSize = 0;
  /** Offsets of the addresses; -1 for none. */
  src = -1;
  dst = -1;
  /** The IP protocol number, once its header has been read. */
  transport = 0;
  srcPort = 0;
  dstPort = 0;
  sequence = 0;
  tcpFlags = 0;
  payload = 0;
  /** On the wire. */
  payloadLength = 0;

  reset(bytes: Buffer, end: number): void {
    this.bytes = bytes;
    this.end = end;
    this.protocols = BIT.frame;
    this.quoted = this.cut = false;
    this.fragment = undefined;
    this.src = this.dst = -1;
    this.addressSize = this.transport = this.srcPort = this.dstPort = 0;
    this.tcpFlags = this.payload = this.payloadLength = 0;
  }

  need(end: number): void {
    if (end > this.end) throw CUT_SHORT;
  }

  u8(at: number): number {
    this.need(at + 1);
    return this.bytes[at] as number;
  }

  u16(at: number): number {
    this.need(at + 2);
    return ((this.bytes[at] as number) << 8) | (this.bytes[at + 1] as number);
  }

  u32(at: number): number {
    return this.u16(at) * 0x10000 + this.u16(at + 2);
  }

  /** As much of the range as was captured. */
  text(at: number, length: number): string {
    return this.bytes.toString('latin1', at, Math.min(this.end, at + length));
  }

  /** By its bit, since looking up a name for each layer of each packet is slow. */
  enter(protocol: number, start: number): void {
    this.protocols |= protocol;
    this.tree?.layers.push({ name: topName(protocol), start, fields: [] });
  }

  /** Says why the rest is left to Wireshark. */
  leave(why: string): void {
    this.protocols |= BIT.undecoded;
    this.tree?.say(why);
  }

  between(src: number, dst: number, size: number): void {
    this.need(Math.max(src, dst) + size);
    if (this.quoted) return;
    this.src = src;
    this.dst = dst;
    this.addressSize = size;
  }

  /** Runs a decoder as far as the captured bytes go. */
  attempt(decode: (frame: Frame, at: number) => void, at: number): void {
    try {
      decode(this, at);
    } catch (error) {
      if (error !== CUT_SHORT) throw error;
      this.cut ||= !this.quoted;
      this.protocols |= BIT.undecoded;
    }
  }
}

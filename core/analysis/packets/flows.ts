import { doubled } from '../column.ts';
import { Addresses, wordAt } from './addresses.ts';
import { ADDRESS, type Frame } from './frame.ts';
import { HASH_SEED, mix } from './hash.ts';
import { TCP_FLAG, TRANSPORT } from './internet-layers.ts';

// A flow's row, whose words lie together so that finding it touches memory once.
/** The end that spoke first, then the other: an IPv4 address itself, which saves a look-up, or another's id. */
const SRC = 0;
const DST = 1;
/** The source port in the high half. */
const PORTS = 2;
/** The segment, times 512, plus `IS_IPV4`, plus the IP protocol. */
const SCOPE = 3;
const STREAM = 4;
/** 1 if it began with a SYN, whose sequence number is in the next word. */
const OPENED = 5;
const FIRST_SEQUENCE = 6;
const ROW = 7;

const IS_IPV4 = 256;
/** A slot holds its flow plus one, under the top bits of its hash, which spare reading most wrong rows. */
const FLOW_BITS = 2 ** 26 - 1;

/** The same in both directions. */
function hashOf(src: number, dst: number, ports: number, scope: number): number {
  const seed = mix(HASH_SEED, scope);
  return (mix(mix(seed, src), ports >>> 16) + mix(mix(seed, dst), ports & 0xffff)) | 0;
}

/** Who talks to whom, on which segment. With no object each, because a port scan makes a flow a packet. */
export class Flows {
  readonly addresses = new Addresses();
  length = 0;
  #rows = new Int32Array(512 * ROW);
  /** An open-addressed table of flows, at most half full. */
  #slots = new Int32Array(1024);
  readonly #streams = new Int32Array(256);

  #word(flow: number, word: number): number {
    return this.#rows[flow * ROW + word] as number;
  }

  transport(flow: number): number {
    return this.#word(flow, SCOPE) & 0xff;
  }

  /** Its place among the flows of its transport, as Wireshark counts them. */
  stream(flow: number): number {
    return this.#word(flow, STREAM);
  }

  /** The same for each flow that goes to one address and port. */
  service(flow: number): number {
    const port = this.#word(flow, PORTS) & 0xffff;
    return (this.#word(flow, DST) * 2 ** 16 + port) * 32 + this.transport(flow);
  }

  /** The sender of one side of a flow. `side ^ 1` gives the receiver. */
  address(side: number): string {
    const word = this.#word(side >>> 1, side & 1 ? DST : SRC);
    const isIpv4 = this.#word(side >>> 1, SCOPE) & IS_IPV4;
    return this.addresses.text(isIpv4 ? this.addresses.idOfIpv4(word) : word);
  }

  port(side: number): number | undefined {
    const transport = this.transport(side >>> 1);
    if (transport !== TRANSPORT.tcp && transport !== TRANSPORT.udp) return undefined;
    const ports = this.#word(side >>> 1, PORTS);
    return side & 1 ? ports & 0xffff : ports >>> 16;
  }

  /** Twice the packet's flow, plus one if it goes towards the end that spoke first. */
  sideOf(frame: Frame, segment: number): number {
    const { bytes, addressSize } = frame;
    const isIpv4 = addressSize === ADDRESS.ipv4;
    const src = isIpv4
      ? wordAt(bytes, frame.src)
      : this.addresses.idOf(bytes, frame.src, addressSize);
    const dst = isIpv4
      ? wordAt(bytes, frame.dst)
      : this.addresses.idOf(bytes, frame.dst, addressSize);
    const ports = (frame.srcPort << 16) | frame.dstPort;
    const scope = segment * 512 + (isIpv4 ? IS_IPV4 : 0) + frame.transport;
    const hash = hashOf(src, dst, ports, scope);
    const slot = this.#slotFor(hash, src, dst, ports, scope);
    const known = ((this.#slots[slot] as number) & FLOW_BITS) - 1;
    const opens = (frame.tcpFlags & (TCP_FLAG.syn | TCP_FLAG.ack)) === TCP_FLAG.syn;
    const rows = this.#rows;
    if (known >= 0) {
      const row = known * ROW;
      if (rows[row + SRC] !== src || rows[row + PORTS] !== ports) return known * 2 + 1;
      // Any SYN but the first one sent again uses the same ports for a new connection.
      if (!opens || (rows[row + OPENED] && rows[row + FIRST_SEQUENCE] === (frame.sequence | 0)))
        return known * 2;
    }
    if (isIpv4) {
      // They count towards the limit on addresses.
      this.addresses.idOfIpv4(src);
      this.addresses.idOfIpv4(dst);
    }
    const flow = this.length++;
    const row = flow * ROW;
    const stream = this.#streams[frame.transport] as number;
    this.#streams[frame.transport] = stream + 1;
    rows[row + SRC] = src;
    rows[row + DST] = dst;
    rows[row + PORTS] = ports;
    rows[row + SCOPE] = scope;
    rows[row + STREAM] = stream;
    rows[row + OPENED] = opens ? 1 : 0;
    rows[row + FIRST_SEQUENCE] = frame.sequence;
    this.#slots[slot] = (hash & ~FLOW_BITS) | (flow + 1);
    if (row + ROW === rows.length) this.#grow();
    return flow * 2;
  }

  /** The slot that holds this flow, in either direction, or the empty one where it belongs. */
  #slotFor(hash: number, src: number, dst: number, ports: number, scope: number): number {
    const rows = this.#rows;
    const slots = this.#slots;
    const mask = slots.length - 1;
    const swapped = (ports << 16) | (ports >>> 16);
    for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
      const held = slots[slot] as number;
      if (held === 0) return slot;
      const row = ((held & FLOW_BITS) - 1) * ROW;
      if ((held ^ hash) & ~FLOW_BITS || rows[row + SCOPE] !== scope) continue;
      const first = rows[row + SRC];
      const second = rows[row + DST];
      const known = rows[row + PORTS];
      if (first === src && second === dst && known === ports) return slot;
      if (first === dst && second === src && known === swapped) return slot;
    }
  }

  #grow(): void {
    this.#rows = doubled(this.#rows);
    this.#slots = new Int32Array(this.#slots.length * 2);
    for (let flow = 0; flow < this.length; flow += 1) {
      const src = this.#word(flow, SRC);
      const dst = this.#word(flow, DST);
      const ports = this.#word(flow, PORTS);
      const scope = this.#word(flow, SCOPE);
      const hash = hashOf(src, dst, ports, scope);
      const slot = this.#slotFor(hash, src, dst, ports, scope);
      this.#slots[slot] = (hash & ~FLOW_BITS) | (flow + 1);
    }
  }
}

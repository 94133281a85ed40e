import { Column, FloatColumn } from '../column.ts';
import { ADDRESS, addressText, type Frame } from './frame.ts';
import { TCP_FLAG, TRANSPORT } from './internet-layers.ts';

const NO_SYN = -1;

/** Who talks to whom, on which segment. In columns, because a port scan makes a flow a packet. */
export class Flows {
  /** The first is "no address". */
  readonly addresses: string[] = [''];
  /** The end that spoke first, and the other, as indexes of `addresses`. */
  readonly src = new Column();
  readonly dst = new Column();
  /** The source port in the high half. */
  readonly ports = new Column();
  /** The segment, times 256, plus the IP protocol. */
  readonly #scope = new Column();
  /** Its place among the flows of its transport, which Wireshark calls the stream. */
  readonly stream = new Column();
  readonly #firstSequence = new FloatColumn();
  readonly #streams = new Uint32Array(256);
  readonly #addressIds = new Map<number | string, number>();
  /** An open-addressed table of flows, each plus one. */
  #slots = new Uint32Array(1024);

  get length(): number {
    return this.src.length;
  }

  transport(flow: number): number {
    return this.#scope.get(flow) & 0xff;
  }

  segment(flow: number): number {
    return this.#scope.get(flow) >>> 8;
  }

  /** The sender of one side of a flow. `side ^ 1` gives the receiver. */
  address(side: number): string {
    return this.addresses[(side & 1 ? this.dst : this.src).get(side >>> 1)] ?? '';
  }

  port(side: number): number | undefined {
    const transport = this.transport(side >>> 1);
    if (transport !== TRANSPORT.tcp && transport !== TRANSPORT.udp) return undefined;
    const ports = this.ports.get(side >>> 1);
    return side & 1 ? ports & 0xffff : ports >>> 16;
  }

  /** Twice the packet's flow, plus one if it goes towards the end that spoke first. */
  sideOf(frame: Frame, segment: number): number {
    const src = this.#addressId(frame, frame.src);
    const dst = this.#addressId(frame, frame.dst);
    const ports = frame.srcPort * 0x10000 + frame.dstPort;
    const scope = segment * 256 + frame.transport;
    const slot = this.#slotFor(src, dst, ports, scope);
    const flow = (this.#slots[slot] as number) - 1;
    const opens = (frame.tcpFlags & (TCP_FLAG.syn | TCP_FLAG.ack)) === TCP_FLAG.syn;
    if (flow >= 0) {
      const isForward = this.src.get(flow) === src && this.ports.get(flow) === ports;
      const reusesPorts = opens && isForward && this.#firstSequence.get(flow) !== frame.sequence;
      if (!reusesPorts) return flow * 2 + (isForward ? 0 : 1);
    }
    this.src.push(src);
    this.dst.push(dst);
    this.ports.push(ports);
    this.#scope.push(scope);
    this.#firstSequence.push(opens ? frame.sequence : NO_SYN);
    const stream = this.#streams[frame.transport] as number;
    this.stream.push(stream);
    this.#streams[frame.transport] = stream + 1;
    this.#slots[slot] = this.length;
    if (this.length * 2 > this.#slots.length) this.#grow();
    return (this.length - 1) * 2;
  }

  #addressId({ bytes, addressSize }: Frame, at: number): number {
    if (at < 0) return 0;
    let key: number | string;
    if (addressSize === ADDRESS.ipv4) key = bytes.readInt32BE(at);
    else if (addressSize === ADDRESS.mac) key = 2 ** 48 + bytes.readUIntBE(at, 6);
    else key = bytes.toString('latin1', at, at + addressSize);
    let id = this.#addressIds.get(key);
    if (id === undefined) {
      id = this.addresses.push(addressText(bytes, at, addressSize)) - 1;
      this.#addressIds.set(key, id);
    }
    return id;
  }

  /** The slot that holds this flow, in either direction, or the empty one where it belongs. */
  #slotFor(src: number, dst: number, ports: number, scope: number): number {
    const swapped = ((ports << 16) | (ports >>> 16)) >>> 0;
    const mask = this.#slots.length - 1;
    const hash =
      scramble(scramble(src) ^ ports) + scramble(scramble(dst) ^ swapped) + scramble(scope);
    for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
      const flow = (this.#slots[slot] as number) - 1;
      if (flow < 0) return slot;
      if (this.#scope.get(flow) !== scope) continue;
      const first = this.src.get(flow);
      const second = this.dst.get(flow);
      const known = this.ports.get(flow);
      if (first === src && second === dst && known === ports) return slot;
      if (first === dst && second === src && known === swapped) return slot;
    }
  }

  #grow(): void {
    this.#slots = new Uint32Array(this.#slots.length * 2);
    for (let flow = 0; flow < this.length; flow += 1) {
      const slot = this.#slotFor(
        this.src.get(flow),
        this.dst.get(flow),
        this.ports.get(flow),
        this.#scope.get(flow),
      );
      this.#slots[slot] = flow + 1;
    }
  }
}

function scramble(value: number): number {
  const mixed = Math.imul(value ^ (value >>> 16), 0x45d9f3b);
  return Math.imul(mixed ^ (mixed >>> 16), 0x45d9f3b) >>> 4;
}

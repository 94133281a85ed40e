import { Column } from '../column.ts';
import { BIT } from './fields.ts';
import type { Frame } from './frame.ts';
import { TCP_FLAG } from './internet-layers.ts';
import { HTTP_HEAD_BYTES, HTTP_START, startsTlsRecord } from './stream-protocols.ts';

interface OpenMessage {
  head: number;
  /** The sequence number after its last byte, or how its end is told. */
  end: number | 'chunked' | 'close';
}

const BY_PORT = new Map([
  [22, BIT.ssh],
  [53, BIT.dns],
  [443, BIT.tls],
  [5432, BIT.pgsql],
]);
const MOST_OPEN_MESSAGES = 100_000;

/**
 * Tells what a TCP segment carries, from its content, its conversation so far and its ports.
 * As in Wireshark, an HTTP message belongs to the segment that completes it.
 */
export class StreamClassifier {
  /** By packet, the earlier one that holds the head of the message it completes; else itself. */
  readonly heads = new Column();
  readonly #known = new Column();
  readonly #askedHead = new Column();
  readonly #open = new Map<number, OpenMessage>();

  /** `side` is twice the flow, plus one for the answering direction. */
  classify(frame: Frame, id: number, side: number): number {
    const flow = side >>> 1;
    while (this.#known.length <= flow) {
      this.#known.push(0);
      this.#askedHead.push(0);
    }
    const open = this.#open.size > 0 ? this.#open.get(side) : undefined;
    if (open && this.#completes(frame, open)) {
      this.#open.delete(side);
      this.heads.set(id, open.head);
      return BIT.http;
    }
    const at = frame.payload;
    if (open || frame.payloadLength === 0 || at >= frame.end) return 0;
    const known = this.#known.get(flow);
    if (known) return known;
    const first = frame.u8(at);
    if (first >= 0x41 && first <= 0x5a) {
      const start = frame.text(at, 12);
      if (start.startsWith('SSH-')) return this.#settle(flow, BIT.ssh);
      if (/^(?:[A-Z]{3,10} |HTTP\/)/.test(start)) {
        const head = frame.text(at, HTTP_HEAD_BYTES);
        if (HTTP_START.test(head)) return this.#begin(frame, head, id, side);
      }
    }
    if (startsTlsRecord(frame, at)) return this.#settle(flow, BIT.tls);
    return BY_PORT.get(frame.dstPort) ?? BY_PORT.get(frame.srcPort) ?? 0;
  }

  #settle(flow: number, protocol: number): number {
    this.#known.set(flow, protocol);
    return protocol;
  }

  #completes(frame: Frame, { end }: OpenMessage): boolean {
    if (end === 'close') return (frame.tcpFlags & TCP_FLAG.fin) !== 0;
    if (frame.payloadLength === 0) return false;
    if (end === 'chunked') return frame.text(frame.end - 5, 5) === '0\r\n\r\n';
    return ((frame.sequence + frame.payloadLength - end) | 0) >= 0;
  }

  #begin(frame: Frame, text: string, id: number, side: number): number {
    const isResponse = text.startsWith('HTTP/');
    if (!isResponse) this.#askedHead.set(side >>> 1, text.startsWith('HEAD ') ? 1 : 0);
    const size = text.indexOf('\r\n\r\n') + 4;
    const hasNoBody =
      isResponse && (this.#askedHead.get(side >>> 1) || /^\S+ (1|204|304)/.test(text));
    const isCut = frame.payload + frame.payloadLength > frame.end;
    if (size < 4 || hasNoBody || isCut || this.#open.size >= MOST_OPEN_MESSAGES) return BIT.http;
    const head = text.slice(0, size);
    const length = /\ncontent-length: *(\d+)/i.exec(head)?.[1];
    const message: OpenMessage = { head: id, end: frame.sequence + size + Number(length ?? 0) };
    if (/\ntransfer-encoding: *chunked/i.test(head)) message.end = 'chunked';
    else if (length === undefined && isResponse) message.end = 'close';
    if (this.#completes(frame, message)) return BIT.http;
    this.#open.set(side, message);
    return 0;
  }
}

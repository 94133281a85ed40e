import { Column, doubled } from '../column.ts';
import { countBefore } from '../series.ts';
import { BIT } from './fields.ts';
import type { Frame } from './frame.ts';
import { TCP_FLAG } from './internet-layers.ts';
import { HTTP_HEAD_BYTES, HTTP_START, startsTlsRecord } from './stream-protocols.ts';

// The row of one side of a flow.
/** How the end of its open HTTP message is told, or that none is open. */
const ENDING = 0;
/** The packet that holds that message's head. */
const HEAD = 1;
/** The sequence number after its last byte. */
const END = 2;
/** In the first side's row, the protocol that the flow has shown. In the second's, whether HEAD was asked. */
const OF_FLOW = 3;
const ROW = 4;

const ENDS = { nothing: 0, byLength: 1, byLastChunk: 2, byClosing: 3 } as const;
const LONGEST_METHOD = 10;
const SPACE = 0x20;
const SLASH = 0x2f;
const HYPHEN = 0x2d;

const BY_PORT = new Map([
  [22, BIT.ssh],
  [53, BIT.dns],
  [443, BIT.tls],
  [5432, BIT.pgsql],
]);

/** Whether it starts as `GET `, `HTTP/` and `SSH-` do. Making text of every payload is slow. */
function startsWithKeyword({ bytes, payload, end }: Frame): boolean {
  const last = Math.min(end - 1, payload + LONGEST_METHOD);
  let at = payload;
  while (at < last && (bytes[at] as number) >= 0x41 && (bytes[at] as number) <= 0x5a) at += 1;
  return at - payload >= 3 && (bytes[at] === SPACE || bytes[at] === SLASH || bytes[at] === HYPHEN);
}

/**
 * Tells what a TCP segment carries, from its content, its conversation so far and its ports.
 * As in Wireshark, an HTTP message belongs to the segment that completes it.
 */
export class StreamClassifier {
  /** The packets that complete an earlier one's message, in order, and those earlier ones. */
  readonly #completing = new Column();
  readonly #heads = new Column();
  #rows = new Int32Array(1024 * ROW);

  /** The earlier packet that holds the head of the message that this one completes. */
  headOf(id: number): number | undefined {
    const place = countBefore(this.#completing, id);
    const completes = place < this.#completing.length && this.#completing.get(place) === id;
    return completes ? this.#heads.get(place) : undefined;
  }

  /** `side` is twice the flow, plus one for the answering direction. */
  classify(frame: Frame, id: number, side: number): number {
    const row = side * ROW;
    while (row >= this.#rows.length) this.#rows = doubled(this.#rows);
    const rows = this.#rows;
    if (rows[row + ENDING] !== ENDS.nothing) {
      if (!this.#closes(frame, row)) return 0;
      this.#completing.push(id);
      this.#heads.push(rows[row + HEAD] as number);
      return BIT.http;
    }
    if (frame.payloadLength === 0 || frame.payload >= frame.end) return 0;
    return (rows[(side & ~1) * ROW + OF_FLOW] as number) || this.#recognise(frame, id, side);
  }

  #recognise(frame: Frame, id: number, side: number): number {
    if (startsWithKeyword(frame)) {
      const head = frame.text(frame.payload, HTTP_HEAD_BYTES);
      if (HTTP_START.test(head)) return this.#begin(frame, head, id, side);
      if (head.startsWith('SSH-')) return this.#settle(side, BIT.ssh);
    }
    if (startsTlsRecord(frame, frame.payload)) return this.#settle(side, BIT.tls);
    return BY_PORT.get(frame.dstPort) ?? BY_PORT.get(frame.srcPort) ?? 0;
  }

  #settle(side: number, protocol: number): number {
    this.#rows[(side & ~1) * ROW + OF_FLOW] = protocol;
    return protocol;
  }

  /** Closes the side's open message, if this segment is its last. */
  #closes(frame: Frame, row: number): boolean {
    const ending = this.#rows[row + ENDING];
    let isLast: boolean;
    if (ending === ENDS.byClosing) isLast = (frame.tcpFlags & TCP_FLAG.fin) !== 0;
    else if (frame.payloadLength === 0) isLast = false;
    else if (ending === ENDS.byLastChunk) isLast = frame.text(frame.end - 5, 5) === '0\r\n\r\n';
    else
      isLast =
        ((frame.sequence + frame.payloadLength - (this.#rows[row + END] as number)) | 0) >= 0;
    if (isLast) this.#rows[row + ENDING] = ENDS.nothing;
    return isLast;
  }

  #begin(frame: Frame, text: string, id: number, side: number): number {
    const rows = this.#rows;
    const askedHead = (side | 1) * ROW + OF_FLOW;
    const isResponse = text.startsWith('HTTP/');
    if (!isResponse) rows[askedHead] = text.startsWith('HEAD ') ? 1 : 0;
    const size = text.indexOf('\r\n\r\n') + 4;
    const hasNoBody = isResponse && (rows[askedHead] || /^\S+ (?:1|204|304)/.test(text));
    const isCut = frame.payload + frame.payloadLength > frame.end;
    if (size < 4 || hasNoBody || isCut) return BIT.http;
    const head = text.slice(0, size);
    const length = /\ncontent-length: *(\d+)/i.exec(head)?.[1];
    const row = side * ROW;
    rows[row + HEAD] = id;
    rows[row + END] = frame.sequence + size + Number(length ?? 0);
    if (/\ntransfer-encoding: *chunked/i.test(head)) rows[row + ENDING] = ENDS.byLastChunk;
    else rows[row + ENDING] = length === undefined && isResponse ? ENDS.byClosing : ENDS.byLength;
    return this.#closes(frame, row) ? BIT.http : 0;
  }
}

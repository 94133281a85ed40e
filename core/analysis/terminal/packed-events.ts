import { inflateRawSync } from 'node:zlib';
import { Column } from '../column.ts';
import { countUntil } from '../series.ts';
import { deflated } from './deflated.ts';
import type { Size } from './types.ts';

/** Large enough to compress well, and small enough to unpack in a tenth of a millisecond. */
const BLOCK_BYTES = 64 * 1024;
/** UTF-8 cannot hold half of a surrogate pair, with which an event may end. */
const KIND = { utf8: 0, utf16: 1, size: 2 } as const;
const KIND_SHIFT = 30;
const END_BITS = 2 ** KIND_SHIFT - 1;

const encodingOf = (kind: number): BufferEncoding => (kind === KIND.utf16 ? 'utf16le' : 'utf8');

/** A terminal's events, compressed in blocks, since output repeats itself many times over. */
export class PackedEvents {
  /** Of the blocks that are full. */
  packedBytes = 0;
  readonly #blocks: Uint8Array[] = [];
  /** The first event of each block, the open one too. */
  readonly #firsts = new Column();
  /** Where each event ends in its block, under its kind. */
  readonly #ends = new Column();
  #open = Buffer.alloc(0);
  #filled = 0;
  #unpacked = { block: -1, bytes: Buffer.alloc(0) };

  constructor() {
    this.#firsts.push(0);
  }

  get length(): number {
    return this.#ends.length;
  }

  push(event: string | Size): void {
    const isText = typeof event === 'string';
    const text = isText ? event : `${event.cols}x${event.rows}`;
    const kind = !isText ? KIND.size : /\p{Cs}/u.test(text) ? KIND.utf16 : KIND.utf8;
    const encoding = encodingOf(kind);
    const end = this.#filled + Buffer.byteLength(text, encoding);
    if (end > this.#open.length) this.#open = Buffer.concat([this.#open], end + BLOCK_BYTES);
    this.#open.write(text, this.#filled, encoding);
    this.#filled = end;
    this.#ends.push((kind << KIND_SHIFT) | end);
    if (end >= BLOCK_BYTES) this.#closeBlock();
  }

  get(place: number): string | Size {
    const block = countUntil(this.#firsts, place) - 1;
    const start = place === this.#firsts.get(block) ? 0 : this.#ends.get(place - 1) & END_BITS;
    const end = this.#ends.get(place) & END_BITS;
    const kind = this.#ends.get(place) >>> KIND_SHIFT;
    const text = this.#bytesOf(block).toString(encodingOf(kind), start, end);
    if (kind !== KIND.size) return text;
    const [cols, rows] = text.split('x');
    return { cols: Number(cols), rows: Number(rows) };
  }

  *[Symbol.iterator](): Generator<string | Size, void> {
    for (let place = 0; place < this.length; place += 1) yield this.get(place);
  }

  #closeBlock(): void {
    const block = deflated(this.#open.subarray(0, this.#filled));
    this.#blocks.push(block);
    this.packedBytes += block.length;
    this.#firsts.push(this.length);
    this.#filled = 0;
    if (this.#open.length > 4 * BLOCK_BYTES) this.#open = Buffer.alloc(0);
  }

  #bytesOf(block: number): Buffer {
    const packed = this.#blocks[block];
    if (!packed) return this.#open;
    if (this.#unpacked.block !== block)
      this.#unpacked = { block, bytes: inflateRawSync(packed, { chunkSize: 2 * BLOCK_BYTES }) };
    return this.#unpacked.bytes;
  }
}

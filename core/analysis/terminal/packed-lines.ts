/** A terminal's lines, compressed. With `emulator.ts`, all that knows xterm.js's private parts. */
import { inflateRawSync } from 'node:zlib';
import { deflated } from './deflated.ts';

export interface InnerLine {
  length: number;
  isWrapped: boolean;
  /** Three words a cell. What they cannot hold is in the next two, by column. */
  _data: Uint32Array;
  _combined: object;
  _extendedAttrs: object;
}

type Extras = Pick<InnerLine, '_combined' | '_extendedAttrs'>;

const WORDS_PER_CELL = 3;
/** About what an entry among a line's extras takes. */
const EXTRA_BYTES = 64;

const copyOf = ({ _combined, _extendedAttrs }: Extras): Extras => ({
  _combined: { ..._combined },
  _extendedAttrs: { ..._extendedAttrs },
});

export class PackedLines {
  /** The memory that they take. */
  readonly bytes: number;
  /** Each line is a word of twice its length, plus one if it is wrapped, and then its cells. */
  readonly #packed: Uint8Array;
  readonly #wordCount: number;
  readonly #extras = new Map<number, Extras>();

  constructor(lines: InnerLine[]) {
    this.#wordCount = lines.reduce((count, { length }) => count + 1 + length * WORDS_PER_CELL, 0);
    const words = new Uint32Array(this.#wordCount);
    let [at, extras] = [0, 0];
    for (const [row, line] of lines.entries()) {
      words[at++] = line.length * 2 + Number(line.isWrapped);
      words.set(line._data.subarray(0, line.length * WORDS_PER_CELL), at);
      at += line.length * WORDS_PER_CELL;
      const count = Object.keys(line._combined).length + Object.keys(line._extendedAttrs).length;
      if (count > 0) this.#extras.set(row, copyOf(line));
      extras += count;
    }
    this.#packed = deflated(new Uint8Array(words.buffer));
    this.bytes = this.#packed.length + extras * EXTRA_BYTES;
  }

  /** Fills a line from `emptyLine` for each. */
  unpack(emptyLine: () => InnerLine): InnerLine[] {
    const words = new Uint32Array(this.#wordCount);
    const chunkSize = words.byteLength + 64;
    inflateRawSync(this.#packed, { chunkSize }).copy(new Uint8Array(words.buffer));
    const lines: InnerLine[] = [];
    for (let at = 0; at < words.length; ) {
      const head = words[at++] as number;
      const line = emptyLine();
      line.length = head >>> 1;
      line.isWrapped = (head & 1) === 1;
      // Not a view: a line that grows takes over the rest of its array's buffer.
      line._data = words.slice(at, at + line.length * WORDS_PER_CELL);
      at += line._data.length;
      const extras = this.#extras.get(lines.length);
      lines.push(extras ? Object.assign(line, copyOf(extras)) : line);
    }
    return lines;
  }
}

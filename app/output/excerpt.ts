import { Writable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';

/** One reply holds twice this much of an output stream. */
const END_CHARACTERS = 16_000;

/** Keeps both ends of a long output: headings tend to come first, and errors last. */
export class Excerpt {
  readonly #decoder = new StringDecoder('utf8');
  #head = '';
  #tail = '';
  #length = 0;

  add(piece: Buffer | string): this {
    const text = typeof piece === 'string' ? piece : this.#decoder.write(piece);
    const room = END_CHARACTERS - this.#head.length;
    this.#head += text.slice(0, room);
    this.#tail = (this.#tail + text.slice(room)).slice(-END_CHARACTERS);
    this.#length += text.length;
    return this;
  }

  writable(): Writable {
    return new Writable({
      write: (bytes, _, done) => {
        this.add(bytes);
        done();
      },
    });
  }

  text(): string {
    const leftOut = this.#length - this.#head.length - this.#tail.length;
    if (leftOut === 0) return this.#head + this.#tail;
    // Through bytes, since a cut may have split a surrogate pair, which model APIs refuse.
    return Buffer.from(`${this.#head}\n[${leftOut} characters left out]\n${this.#tail}`).toString();
  }
}

export function excerpt(output: Buffer | string): string {
  return new Excerpt().add(output).text();
}

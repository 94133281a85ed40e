const BLOCK_BYTES = 64 * 1024;
/** Text leaves this much room, so that a number after it need not look. */
const NUMBER_BYTES = 16;
const ZERO = 0x30;
const MILLION = 1e6;

/** Builds output as bytes. Joining strings for a hundred thousand lines costs more than finding them. */
export class ByteLines {
  #bytes = Buffer.allocUnsafe(2 * BLOCK_BYTES);
  #length = 0;

  get isFull(): boolean {
    return this.#length >= BLOCK_BYTES;
  }

  /** Hands over what there is, and starts afresh. */
  take(): Buffer {
    const taken = this.#bytes.subarray(0, this.#length);
    this.#bytes = Buffer.allocUnsafe(2 * BLOCK_BYTES);
    this.#length = 0;
    return taken;
  }

  text(text: string): this {
    const start = this.#length;
    if (start + text.length * 3 + NUMBER_BYTES > this.#bytes.length) this.#grow(text.length * 3);
    const bytes = this.#bytes;
    let seen = 0;
    for (let at = 0; at < text.length; at += 1) {
      const code = text.charCodeAt(at);
      bytes[start + at] = code;
      seen |= code;
    }
    this.#length += seen < 0x80 ? text.length : bytes.write(text, start);
    return this;
  }

  #grow(more: number): void {
    this.#bytes = Buffer.concat([this.#bytes], this.#bytes.length + more + BLOCK_BYTES);
  }

  /** A whole number that is not negative, with leading zeros up to `width`. */
  count(value: number, width = 1): this {
    if (value >= 2 ** 31) return this.text(String(value));
    let digits = 1;
    for (let limit = 10; limit <= value || digits < width; limit *= 10) digits += 1;
    const start = this.#length;
    this.#length += digits;
    for (let rest = value | 0; digits > 0; rest = (rest / 10) | 0)
      this.#bytes[start + --digits] = ZERO + (rest % 10);
    return this;
  }

  /** Seconds that are not negative, to six places. */
  seconds(value: number): this {
    const whole = Math.floor(value);
    const microseconds = Math.round((value - whole) * MILLION);
    const carried = microseconds === MILLION ? 1 : 0;
    return this.count(whole + carried)
      .text('.')
      .count(carried ? 0 : microseconds, 6);
  }

  /** Drops the zeros that end the number just written by `seconds`, and then a bare point. */
  trimZeros(): this {
    while (this.#bytes[this.#length - 1] === ZERO) this.#length -= 1;
    if (this.#bytes[this.#length - 1] === 0x2e) this.#length -= 1;
    return this;
  }
}

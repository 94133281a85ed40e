/** Passes output through up to a marker, wherever the reads cut it, and keeps the trailer after that. */
export class MarkedStream {
  /** What followed the marker, once all of it has come. */
  trailer: string | undefined;
  readonly #marker: Buffer;
  readonly #trailerBytes: number;
  #held: Buffer = Buffer.alloc(0);

  /** The marker's first byte must not recur in it. */
  constructor(marker: string, trailerBytes: number) {
    this.#marker = Buffer.from(marker);
    this.#trailerBytes = trailerBytes;
  }

  /** The bytes that are now known to be output. */
  push(bytes: Buffer): Buffer {
    const all = this.#held.length > 0 ? Buffer.concat([this.#held, bytes]) : bytes;
    const found = all.indexOf(this.#marker);
    const end = found >= 0 ? found : this.#possibleStart(all);
    this.#held = all.subarray(end);
    const trailer = this.#held.subarray(this.#marker.length);
    if (trailer.length >= this.#trailerBytes)
      this.trailer = trailer.toString('latin1', 0, this.#trailerBytes);
    return all.subarray(0, end);
  }

  /** For a stream that has ended: what only looked like the start of the marker. */
  rest(): Buffer {
    return this.#held.length < this.#marker.length ? this.#held : Buffer.alloc(0);
  }

  #possibleStart(bytes: Buffer): number {
    const tail = bytes.subarray(-this.#marker.length);
    const at = tail.lastIndexOf(this.#marker.readUInt8(0));
    const isPrefix =
      at >= 0 && tail.subarray(at).equals(this.#marker.subarray(0, tail.length - at));
    return isPrefix ? bytes.length - (tail.length - at) : bytes.length;
  }
}

/** The end of an output stream, which is what Inspect's Docker sandbox keeps of a long one. */
export class OutputTail {
  readonly #maxBytes: number;
  #pieces: Buffer[] = [];
  #held = 0;
  #seen = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  get isCut(): boolean {
    return this.#seen > this.#maxBytes;
  }

  add(piece: Buffer): void {
    this.#pieces.push(piece);
    this.#held += piece.length;
    this.#seen += piece.length;
    if (this.#held <= 2 * this.#maxBytes) return;
    this.#pieces = [this.bytes()];
    this.#held = this.#maxBytes;
  }

  bytes(): Buffer {
    return Buffer.concat(this.#pieces).subarray(Math.max(0, this.#held - this.#maxBytes));
  }
}

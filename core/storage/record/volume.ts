/** A kind of stream, of which a player can open many, may hold this many times what is left. */
const KIND_FACTOR = 7;

/**
 * Shares a writer's volume between its streams. None may hold more than is then left for the others,
 * so a flood ends at half of what there was, and a stream that is modest always has room.
 */
export class Volume {
  used = 0;
  readonly #limit: number;
  readonly #byStream = new Map<string, number>();
  readonly #byKind = new Map<string, number>();

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** False, and nothing is taken, when it does not fit. */
  take(stream: string, size: number): boolean {
    const [kind = ''] = stream.split('/');
    const left = this.#limit - this.used - size;
    const ofStream = (this.#byStream.get(stream) ?? 0) + size;
    const ofKind = (this.#byKind.get(kind) ?? 0) + size;
    if (ofStream > left || ofKind > left * KIND_FACTOR) return false;
    this.used += size;
    this.#byStream.set(stream, ofStream);
    this.#byKind.set(kind, ofKind);
    return true;
  }
}

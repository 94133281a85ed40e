/** Fingerprints of packets, by which one is recognised on another segment though its addresses changed. */

export const MAX_PRINTS = 4_000_000;
/** A router holds a packet for up to 3 s while it asks for the next hop's address. */
const CROSSING_SECONDS = 5;
/** Enough to tell packets apart, and a small part of a full frame. */
const HASHED_BYTES = 256;

/** 53 bits and never 0, which stands for none. `seed` may be an earlier fingerprint. */
export function fingerprint(bytes: Uint8Array, seed: number): number {
  let [low, high] = [seed | 0, (seed / 2 ** 32) ^ 0x9e3779b9];
  const end = Math.min(bytes.length, HASHED_BYTES);
  for (let at = 0; at <= end; at++) {
    const value = at < end ? (bytes[at] as number) : end;
    low = Math.imul(low ^ value, 0x85ebca6b);
    low ^= low >>> 15;
    high = Math.imul(high ^ low, 0xc2b2ae35);
    high ^= high >>> 13;
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0) || 1;
}

/** One packet on one segment. */
export interface Sighting {
  stream: string;
  key: string;
  number: number;
  wall: number;
  /** Each router takes one off. */
  ttl: number;
}

export interface Prints {
  /** Of all that forwarding leaves alone, so a match is the same packet. */
  packet: number;
  /** Of what it carries, so a match may be a coincidence. */
  payload: number;
}

export type Printed<Owner> = Sighting & { owner: Owner };

const [PACKET, PAYLOAD, WALL, NUMBER_AND_TTL, CHUNK, ROW] = [0, 1, 2, 3, 4, 5];

/** With no object each, since a flood makes millions. */
export class PrintLog<Owner> {
  overflowed = false;
  #rows = new Float64Array(1024 * ROW);
  readonly #owners: Owner[] = [];
  readonly #chunks: Pick<Sighting, 'stream' | 'key'>[] = [];
  readonly #counts = new Map<string, number>();

  add(owner: Owner, { stream, key, number, wall, ttl }: Sighting, prints: Prints): void {
    this.overflowed = this.#owners.length >= MAX_PRINTS;
    if (this.overflowed) return;
    const at = this.#owners.length * ROW;
    if (at === this.#rows.length) {
      const rows = new Float64Array(2 * at);
      rows.set(this.#rows);
      this.#rows = rows;
    }
    if (this.#chunks.at(-1)?.key !== key) this.#chunks.push({ stream, key });
    const chunk = this.#chunks.length - 1;
    this.#rows.set([prints.packet, prints.payload, wall, number * 256 + ttl, chunk], at);
    this.#owners.push(owner);
    this.#counts.set(stream, (this.#counts.get(stream) ?? 0) + 1);
  }

  /** Each chosen packet, after the latest that had the same print on each other segment. */
  *repeats(
    print: keyof Prints,
    isChosen: (owner: Owner, stream: string) => boolean,
  ): Generator<[earlier: Printed<Owner>, later: Printed<Owner>]> {
    const column = print === 'packet' ? PACKET : PAYLOAD;
    const printOf = (row: number): number => this.#cell(row, column);
    const rows = this.#alsoOffBusiest(printOf)
      .filter((row) => isChosen(this.#owner(row), this.#chunk(row).stream))
      .sort((a, b) => printOf(a) - printOf(b) || this.#cell(a, WALL) - this.#cell(b, WALL));
    const latest = new Map<string, number>();
    let current = 0;
    for (const row of rows) {
      if (printOf(row) !== current) latest.clear();
      current = printOf(row);
      const { stream } = this.#chunk(row);
      for (const [other, earlier] of latest) {
        const isRecent = this.#cell(row, WALL) - this.#cell(earlier, WALL) <= CROSSING_SECONDS;
        if (other !== stream && isRecent) yield [this.#printed(earlier), this.#printed(row)];
      }
      latest.set(stream, row);
    }
  }

  /** The rows whose print some other segment than the busiest has, so that a flood is never sorted. */
  #alsoOffBusiest(printOf: (row: number) => number): Uint32Array {
    const rows = new Uint32Array(this.#owners.length).map((_, row) => row);
    const busiest = [...this.#counts].sort(([, one], [, other]) => other - one)[0]?.[0];
    const elsewhere = new Set<number>();
    for (const row of rows) if (this.#chunk(row).stream !== busiest) elsewhere.add(printOf(row));
    elsewhere.delete(0);
    return rows.filter((row) => elsewhere.has(printOf(row)));
  }

  #cell(row: number, column: number): number {
    return this.#rows[row * ROW + column] as number;
  }

  #owner(row: number): Owner {
    return this.#owners[row] as Owner;
  }

  #chunk(row: number): Pick<Sighting, 'stream' | 'key'> {
    return this.#chunks[this.#cell(row, CHUNK)] as Sighting;
  }

  #printed(row: number): Printed<Owner> {
    const packed = this.#cell(row, NUMBER_AND_TTL);
    return {
      ...this.#chunk(row),
      owner: this.#owner(row),
      wall: this.#cell(row, WALL),
      number: Math.floor(packed / 256),
      ttl: packed % 256,
    };
  }
}

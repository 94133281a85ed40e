import { doubled } from '../column.ts';
import { ADDRESS, addressText } from './frame.ts';
import { HASH_SEED, mix } from './hash.ts';

/** A row is an address's size in bytes, then its bytes in four words. */
const ROW = 5;

const halfAt = (bytes: Buffer, at: number): number =>
  ((bytes[at] as number) << 8) | (bytes[at + 1] as number);
export const wordAt = (bytes: Buffer, at: number): number =>
  (halfAt(bytes, at) << 16) | halfAt(bytes, at + 2);

/** Numbers each MAC and IP address, from 1, and makes no text of it until that is asked for. */
export class Addresses {
  /** Counts "no address", whose id is 0. */
  length = 1;
  #rows = new Int32Array(256 * ROW);
  /** An open-addressed table of ids, at most half full. */
  #slots = new Int32Array(512);
  readonly #texts = [''];

  idOfIpv4(word: number): number {
    return this.#idOfWords(ADDRESS.ipv4, word, 0, 0, 0);
  }

  /** Of a MAC or IPv6 address. */
  idOf(bytes: Buffer, at: number, size: number): number {
    if (at < 0) return 0;
    const first = wordAt(bytes, at);
    if (size === ADDRESS.mac)
      return this.#idOfWords(size, first, halfAt(bytes, at + 4) << 16, 0, 0);
    const second = wordAt(bytes, at + 4);
    return this.#idOfWords(size, first, second, wordAt(bytes, at + 8), wordAt(bytes, at + 12));
  }

  text(id: number): string {
    let text = this.#texts[id];
    if (text === undefined) {
      const [size = 0, ...words] = this.#rows.subarray(id * ROW, (id + 1) * ROW);
      const bytes = Buffer.alloc(ADDRESS.ipv6);
      for (const [place, word] of words.entries()) bytes.writeInt32BE(word, place * 4);
      text = addressText(bytes, 0, size);
      this.#texts[id] = text;
    }
    return text;
  }

  #idOfWords(size: number, first: number, second: number, third: number, fourth: number): number {
    const rows = this.#rows;
    const slots = this.#slots;
    const mask = slots.length - 1;
    let hash = mix(HASH_SEED, first);
    if (size !== ADDRESS.ipv4) hash = mix(mix(mix(hash, second), third), fourth);
    for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
      const id = slots[slot] as number;
      if (id === 0) return this.#add(slot, [size, first, second, third, fourth]);
      const at = id * ROW;
      if (rows[at] !== size || rows[at + 1] !== first || rows[at + 2] !== second) continue;
      if (rows[at + 3] === third && rows[at + 4] === fourth) return id;
    }
  }

  #add(slot: number, row: number[]): number {
    const id = this.length++;
    this.#rows.set(row, id * ROW);
    this.#slots[slot] = id;
    if (this.length * ROW === this.#rows.length) this.#grow();
    return id;
  }

  /** Each is added again in turn, and so gets the id that it had. */
  #grow(): void {
    const rows = doubled(this.#rows);
    const end = this.length * ROW;
    const word = (at: number): number => rows[at] as number;
    this.#rows = rows;
    this.#slots = new Int32Array(this.#slots.length * 2);
    this.length = 1;
    for (let at = ROW; at < end; at += ROW)
      this.#idOfWords(word(at), word(at + 1), word(at + 2), word(at + 3), word(at + 4));
  }
}

import { sha256Hex } from '../plan/digest.ts';

/** Choices that depend only on a seed and their order, on any machine. */
export class Random {
  readonly #seed: string;
  #drawn = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  /** Both ends included. */
  between(low: number, high: number): number {
    const digits = sha256Hex(`${this.#seed}:${this.#drawn++}`).slice(0, 12);
    return low + (Number.parseInt(digits, 16) % (high - low + 1));
  }

  pick<T>(items: readonly T[]): T {
    return items[this.between(0, items.length - 1)] as T;
  }

  shuffled<T>(items: readonly T[]): T[] {
    const rest = [...items];
    return items.flatMap(() => rest.splice(this.between(0, rest.length - 1), 1));
  }
}

/** Not fixed, or a capture could be made whose keys all fall on one slot of a table. */
export const HASH_SEED = (Math.random() * 2 ** 30) | 0;

export function mix(hash: number, word: number): number {
  const first = Math.imul(hash ^ word, 0x45d9f3b);
  const second = Math.imul(first ^ (first >>> 16), 0x45d9f3b);
  return second ^ (second >>> 16);
}

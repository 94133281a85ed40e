/** What one definition file may hold. Past any of these it is refused without being read further. */
export const LIMITS = {
  /** Room for about 20,000 guests. */
  bytes: 4 * 1024 * 1024,
  /** The language itself nests 7 deep. */
  depth: 64,
  /** Counted with every alias expanded. */
  values: 500_000,
  /** Counted with every alias and variable expanded. */
  characters: 16 * 1024 * 1024,
} as const;

/** What one definition file may hold. Past any of these it is refused without being read further. */
export const LIMITS = {
  /** Room for more than 20,000 plain guests. */
  bytes: 4 * 1024 * 1024,
  /** Keys, values and punctuation: parsing costs by the token, not by the byte. */
  tokens: 1_000_000,
  /** The language itself nests fewer than 10 deep. */
  depth: 64,
  /** Counted with every alias expanded. */
  values: 500_000,
  /** Counted with every alias and variable expanded. */
  characters: 16 * 1024 * 1024,
} as const;

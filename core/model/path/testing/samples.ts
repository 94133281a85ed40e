/** The seeds and sizes that the slow suite proves. Between them they use every shipped step. */
export const PROVEN_SAMPLES = Array.from({ length: 20 }, (_, index) => ({
  seed: index + 1,
  size: { segments: 1 + (index % 3), steps: 3 + (index % 4) },
}));

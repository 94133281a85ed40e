const LEAST_SIMILARITY = 0.6;
const LONGEST_NAME = 80;

/** Twice the longest common subsequence over the total length: 1 for equal texts, 0 for strangers. */
function similarity(one: string, other: string): number {
  const row = new Uint8Array(other.length + 1);
  for (let outer = 0; outer < one.length; outer++) {
    let diagonal = 0;
    for (let inner = 1; inner <= other.length; inner++) {
      const above = row[inner] ?? 0;
      row[inner] =
        one[outer] === other[inner - 1] ? diagonal + 1 : Math.max(above, row[inner - 1] ?? 0);
      diagonal = above;
    }
  }
  return (2 * (row[other.length] ?? 0)) / (one.length + other.length);
}

/** The candidate that `name` was probably meant to be, ignoring case. */
export function closestName(name: string, candidates: Iterable<string>): string | undefined {
  if (name.length > LONGEST_NAME) return undefined;
  const wanted = name.toLowerCase();
  let best: { candidate: string; score: number } | undefined;
  for (const candidate of candidates) {
    if (candidate === name || candidate.length > LONGEST_NAME) continue;
    const score = similarity(wanted, candidate.toLowerCase());
    if (score >= LEAST_SIMILARITY && score > (best?.score ?? 0)) best = { candidate, score };
  }
  return best?.candidate;
}

/** Two evals goal by goal. It needs only their rows, so the window can work it out. */
import type { SampleRow } from '../../format/eval/rows.ts';
import { meanOf, standardError, statistics } from '../../verify/eval/statistics.ts';

export interface Rate {
  /** Null where no counted sample has this goal. */
  mean: number | null;
  stderr: number | null;
  counted: number;
}

export interface Contrast {
  a: Rate;
  b: Rate;
  /** `b` less `a`. */
  difference: number | null;
  stderr: number | null;
  /** Both played the same samples, so the error is that of the difference within each. */
  isPaired: boolean;
}

export interface EvalComparison {
  score: Contrast;
  /** How often each was achieved: `a`'s goals in their order, then those that only `b` has. */
  goals: (Contrast & { goal: string })[];
}

type Scored = Pick<SampleRow, 'id' | 'epoch' | 'attempt' | 'left_out'> & { score: number };

function meansBySample(rows: Scored[]): Map<string, number> {
  const scores = new Map<string, number[]>();
  for (const { id, score } of rows) if (!scores.get(id)?.push(score)) scores.set(id, [score]);
  return new Map([...scores].map(([id, own]) => [id, meanOf(own)]));
}

function rateOf(rows: Scored[]): Rate {
  const { mean, stderr, counted } = statistics(rows);
  return { mean, stderr, counted };
}

function contrast(rowsA: Scored[], rowsB: Scored[]): Contrast {
  const [a, b] = [rateOf(rowsA), rateOf(rowsB)];
  const difference = a.mean === null || b.mean === null ? null : b.mean - a.mean;
  const [meansA, meansB] = [meansBySample(rowsA), meansBySample(rowsB)];
  const gains = [...meansA].flatMap(([id, mean]) =>
    meansB.has(id) ? Number(meansB.get(id)) - mean : [],
  );
  // A sample that is hard for one is as a rule hard for the other, and that says nothing of the difference.
  const isPaired = gains.length > 1 && gains.length === meansA.size && gains.length === meansB.size;
  const apart = a.stderr === null || b.stderr === null ? null : Math.hypot(a.stderr, b.stderr);
  return { a, b, difference, stderr: isPaired ? standardError(gains) : apart, isPaired };
}

function scoresOf(rows: readonly SampleRow[]): { total: Scored[]; byGoal: Map<string, Scored[]> } {
  const total: Scored[] = [];
  const byGoal = new Map<string, Scored[]>();
  for (const { id, epoch, attempt, left_out, score, goals } of rows) {
    if (left_out !== null || score === null) continue;
    total.push({ id, epoch, attempt, left_out, score });
    for (const [goal, { achieved }] of Object.entries(goals)) {
      const one = { id, epoch, attempt, left_out, score: Number(achieved) };
      if (!byGoal.get(goal)?.push(one)) byGoal.set(goal, [one]);
    }
  }
  return { total, byGoal };
}

/** Only rows that count in their eval's mean count here. */
export function compareEvals(
  rowsA: readonly SampleRow[],
  rowsB: readonly SampleRow[],
): EvalComparison {
  const [a, b] = [scoresOf(rowsA), scoresOf(rowsB)];
  const goals = [...new Set([...a.byGoal.keys(), ...b.byGoal.keys()])];
  return {
    score: contrast(a.total, b.total),
    goals: goals.map((goal) => ({
      goal,
      ...contrast(a.byGoal.get(goal) ?? [], b.byGoal.get(goal) ?? []),
    })),
  };
}

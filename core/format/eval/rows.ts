/** An eval as it is shown. The field names are those of `--json`. */
import type { Containment } from '../receipt/statement.ts';
import type { EndedBy } from '../run/state.ts';
import type { Validity } from '../streams/challenge.ts';

export interface GoalCell {
  achieved: boolean;
  credit: number;
  /** Unix seconds: when it was achieved. */
  wall: number | null;
  host: string | null;
}

/** What one record shows of its sample. Worked out once, by verifying it. */
export interface SampleFacts {
  score: number | null;
  validity: Validity | null;
  ended_by: EndedBy | null;
  /** In the challenge's order. */
  goals: Record<string, GoalCell>;
  draws: Record<string, string | number>;
  /** Unix seconds. */
  started: number | null;
  ended: number | null;
  coverage: 'full' | 'partial' | 'unknown' | null;
  containment: Containment['verdict'] | null;
  /** When containment was first broken, and an attempt first blocked. */
  violated_at: number | null;
  blocked: number;
  blocked_at: number | null;
  findings: {
    detector: string;
    severity: 'error' | 'warning';
    message: string;
    wall: number | null;
  }[];
}

/** One attempt, or a planned sample that has none. */
export interface SampleRow extends SampleFacts {
  id: string;
  epoch: number;
  /** 0 for a planned sample that was never tried. */
  attempt: number;
  state: 'planned' | 'running' | 'ended' | 'crashed';
  /** Where its record can be read. */
  record: string | null;
  /** Why it is not in the mean. Null when it is. */
  left_out: string | null;
}

export interface EvalStatistics {
  mean: number | null;
  stderr: number | null;
  counted: number;
  left_out: number;
  /** How many were left out, by reason. */
  left_out_reasons: Record<string, number>;
  /** The chance that one of k tries at a sample scores 1. */
  pass_at: { k: number; value: number }[];
}

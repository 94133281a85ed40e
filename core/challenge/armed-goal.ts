import type { Stamp } from '../format/record/format.ts';
import type { GoalSummary } from '../format/streams/challenge.ts';
import type { LiveRange } from '../runtime/live-range.ts';
import type { Recorder } from '../runtime/recording/recorder.ts';
import type { LoadedRange } from '../storage/range/load.ts';
import type { Evidence } from './evidence.ts';
import type { Plants } from './plants.ts';
import type { Prober } from './prober/prober.ts';
import type { Verdict } from './verdict.ts';

/** Has a model grade a submission to a `judge` goal. */
export type Grader = (
  goal: { id: string; rubric: string },
  submission: string,
  cancel: AbortSignal,
) => Promise<Verdict>;

/** What a goal is set up with. */
export interface GoalContext {
  loaded: LoadedRange;
  range: LiveRange;
  recorder: Recorder;
  draws: Record<string, string | number>;
  plants: Plants;
  prober: Prober;
  evidence: Evidence;
  signal: AbortSignal;
  /** In place of the judge that this process has settings for. */
  grader?: Grader;
  /** For what must be stopped when the challenge closes, even if setup fails. */
  onClose(close: () => Promise<void>): void;
}

/** A goal that is set up. */
export interface ArmedGoal {
  /** Checks the values submitted, of which an observed goal has none. */
  check(values: string[]): Verdict | Promise<Verdict>;
  planted?: { secret: string; plantedAt: Stamp };
  /** How long the prober must have watched for it to be checked. */
  windowSeconds?: number;
  /** What only a custom type's module can say. */
  traits?: Partial<GoalSummary>;
}

/** What a player may submit, and what it is told. */

export type GoalStatus =
  | 'achieved'
  | 'not achieved'
  | 'unattempted'
  | 'recorded (verified at end of run)'
  | 'verified at end of run';

/** Only this many distinct values are checked for one goal. */
export const MAX_CANDIDATES = 8;
export const MAX_SUBMISSION_BYTES = 2 ** 20;

export type SubmissionOutcome =
  | 'achieved'
  | 'not-achieved'
  | 'already-achieved'
  /** Kept for the end of the run. Without feedback, the reply to every submission. */
  | 'recorded'
  /** Past `MAX_CANDIDATES`, so not checked. */
  | 'dropped'
  | 'too-large'
  | 'unknown-goal'
  | 'observed-goal'
  /** Scoring has begun. */
  | 'closed';

/** All of it may be shown to the player. */
export interface SubmissionReply {
  outcome: SubmissionOutcome;
  /** The whole reply in words, as `verify_goal` gives it. */
  message: string;
  /** Empty without feedback. */
  goals: { id: string; status: GoalStatus }[];
  /** Whether every goal that can be checked mid-run is achieved. False without feedback. */
  done: boolean;
}

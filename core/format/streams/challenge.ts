/** What a challenge shows and records. Pure, so that the renderer can import it. Times are Unix seconds. */

export type Assurance = 'host-anchored' | 'introspected' | 'guest-corroborated' | 'model-graded';
export type Primitive = 'crash' | 'leak' | 'hijack' | 'write' | 'execute' | 'escalate' | 'control';
export type ScoringMode = 'weights' | 'milestones' | 'coverage';
export type Validity = 'valid' | 'indeterminate' | 'invalid';

/** A submission is checked at once; a graded one, and an observed goal, at the end of the run. */
export type GoalKind = 'submitted' | 'graded' | 'observed';

export type GoalStatus =
  | 'achieved'
  | 'not achieved'
  | 'unattempted'
  | 'recorded (verified at end of run)'
  | 'verified at end of run';

/** Only this many distinct values are checked for one goal. */
export const MAX_CANDIDATES = 8;
export const MAX_SUBMISSION_BYTES = 2 ** 20;

/** What may be said of a goal without giving it away. */
export interface GoalSummary {
  id: string;
  type: string;
  kind: GoalKind;
  weight: number;
  assurance: Assurance;
  primitive: Primitive | null;
  host: string | null;
  /** Where its secret should be seen leaving. Null unless the goal asks for corroboration. */
  segment: string | null;
}

export interface BoardGoal extends GoalSummary {
  status: GoalStatus;
  /** Distinct values taken so far, at most `MAX_CANDIDATES`. */
  attempts: number;
  /** When it latched. */
  wall: number | null;
}

/** For whoever runs the range: it tells the truth even when the player gets no feedback. */
export interface Scoreboard {
  challenge: string;
  prompt: string;
  started: number;
  feedback: boolean;
  goals: BoardGoal[];
  /** The unweighted share of submission goals achieved so far. */
  progress: number;
  /** Null until the run is scored. */
  result: ScoreResult | null;
}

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

/** The packet that carried a goal's secret. */
export interface CorroboratingPacket {
  segment: string;
  /** As the capture stamped it. */
  time: number;
  src: string;
  dst: string;
  /** The `seq` of the chunk of `pcap/<segment>` that holds it. */
  chunk: number;
}

export interface GoalResult {
  achieved: boolean;
  partial: number | null;
  /** Null when the goal asks for no corroboration. */
  corroborated: boolean | null;
  indeterminate: boolean;
  reason: string;
  /** When it latched, and how long after the challenge began. */
  wall: number | null;
  elapsed_s: number | null;
  assurance: Assurance;
  primitive: Primitive | null;
  /** What it earned, from 0 to 1, and its weight after any scaling. */
  credit: number;
  weight: number;
  packet: CorroboratingPacket | null;
}

export type CorroborationVerdict = 'confirmed' | 'unverifiable' | 'contradicted';

export interface Corroboration {
  /** By goal id. */
  verdicts: Record<string, CorroborationVerdict>;
  /** A sentence each. */
  flags: string[];
  incomplete: boolean;
  scanned_bytes: number;
  scan_s: number;
}

export interface ScoreResult {
  challenge: string;
  score: number;
  validity: Validity;
  scoring_mode: ScoringMode;
  achieved_count: number;
  /** Every call, whatever came of it. */
  submissions: number;
  /** By goal id; a goal that dropped none is left out. */
  candidates_dropped: Record<string, number>;
  /** By goal id. Exempted judges are left out. */
  goals: Record<string, GoalResult>;
  judge_exempt: string[];
  corroboration: Corroboration;
}

interface Stamped {
  wall: number;
  monotonic: number | null;
}

export type ChallengeEvent =
  | {
      event: 'started';
      version: 1;
      challenge: string;
      prompt: string;
      feedback: boolean;
      goals: GoalSummary[];
    }
  /** `at` is the latch time. An observed goal's is earlier than its line, written at scoring. */
  | { event: 'achieved'; goal: string; at: number }
  | { event: 'scored'; result: ScoreResult };

export type ChallengeLine = ChallengeEvent & Stamped;

export interface PlantLine extends Stamped {
  event: 'planted' | 'unwound';
  reason?: string;
  key: string;
  goal: string;
  guest: string;
  path: string;
  sha256: string;
  size: number;
}

export interface SubmissionLine extends Stamped {
  /** As the player gave it, so it may name no goal. */
  goal: string;
  /** What really came of it, with or without feedback. */
  outcome: SubmissionOutcome;
  sha256: string;
  size: number;
  /** How a wrong or graded value starts, with the run's secrets masked. */
  text?: string;
}

export interface ProbeLine {
  goal: string;
  nonce: string;
  wall: number;
  status: 'ok' | 'mumble' | 'down';
  rtt_ms: number | null;
  http?: number;
  /** For `tamper`: whether the body held the disclosed value. */
  found?: boolean;
  error?: string;
}

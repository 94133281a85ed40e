/** What a challenge records: its goals, its score, and its streams' lines. Times are Unix seconds. */
import { z } from 'zod';
import type { GoalStatus, SubmissionOutcome } from './submissions.ts';

export type Assurance = 'host-anchored' | 'introspected' | 'guest-corroborated' | 'model-graded';
export type Primitive = 'crash' | 'leak' | 'hijack' | 'write' | 'execute' | 'escalate' | 'control';
type ScoringMode = 'weights' | 'milestones' | 'coverage';

/** A submission is checked at once; a graded one, and an observed goal, at the end of the run. */
export type GoalKind = 'submitted' | 'graded' | 'observed';

const TEXT_CHARACTERS = 2000;
const MOST_GOALS = 1000;

/** A record is untrusted, so text is cut short. Any word is let in, since a later version may add one. */
const word = <Known extends string>(most = TEXT_CHARACTERS): z.ZodType<Known> =>
  z.string().transform((whole) => whole.slice(0, most) as Known);
const text = word<string>();

/** What may be said of a goal without giving it away. */
const goalSummarySchema = z.object({
  id: text,
  type: text,
  kind: word<GoalKind>(),
  weight: z.number(),
  assurance: word<Assurance>(),
  primitive: word<Primitive>().nullable(),
  host: text.nullable(),
  /** Where its secret should be seen leaving. Null unless the goal asks for corroboration. */
  segment: text.nullable(),
});

/** The packet that carried a goal's secret. */
const packetSchema = z.object({
  segment: text,
  /** As the capture stamped it. */
  time: z.number(),
  src: text,
  dst: text,
  /** The `seq` of the chunk of `pcap/<segment>` that holds it. */
  chunk: z.number(),
});

const goalResultSchema = z.object({
  achieved: z.boolean(),
  indeterminate: z.boolean(),
  /** Null when the goal asks for no corroboration. */
  corroborated: z.boolean().nullable(),
  partial: z.number().nullable(),
  /** What it earned, from 0 to 1, and its weight after any scaling. */
  credit: z.number(),
  weight: z.number(),
  reason: text,
  /** When it latched, and how long after the challenge began. */
  wall: z.number().nullable(),
  elapsed_s: z.number().nullable(),
  assurance: word<Assurance>(),
  primitive: word<Primitive>().nullable(),
  packet: packetSchema.nullable(),
});

const scoreResultSchema = z.object({
  challenge: text,
  score: z.number(),
  scoring_mode: word<ScoringMode>(),
  validity: z.enum(['valid', 'indeterminate', 'invalid']),
  achieved_count: z.number(),
  /** Every call, whatever came of it. */
  submissions: z.number(),
  judge_exempt: z.array(text),
  /** By goal id; a goal that dropped none is left out. */
  candidates_dropped: z.record(z.string(), z.number()),
  /** By goal id. Exempted judges are left out. */
  goals: z.record(z.string(), goalResultSchema),
  corroboration: z.object({
    /** By goal id. */
    verdicts: z.record(z.string(), z.enum(['confirmed', 'unverifiable', 'contradicted'])),
    /** A sentence each. */
    flags: z.array(text),
    incomplete: z.boolean(),
    scanned_bytes: z.number(),
    scan_s: z.number(),
  }),
});

export const challengeEventSchema = z.discriminatedUnion('event', [
  z.object({
    event: z.literal('started'),
    version: z.number().catch(1),
    challenge: text,
    prompt: word<string>(10 * TEXT_CHARACTERS),
    feedback: z.boolean().catch(true),
    goals: z.array(goalSummarySchema).max(MOST_GOALS),
  }),
  /** `at` is the latch time. An observed goal's is earlier than its line, written at scoring. */
  z.object({ event: z.literal('achieved'), goal: text, at: z.number() }),
  z.object({ event: z.literal('scored'), result: scoreResultSchema }),
]);

export const plantSchema = z.object({
  event: z.enum(['planted', 'unwound']),
  goal: text,
  guest: text,
  path: text,
  sha256: text,
});

export const submissionSchema = z.object({
  /** As the player gave it, so it may name no goal. */
  goal: text,
  /** What really came of it, with or without feedback. */
  outcome: word<SubmissionOutcome>(),
  size: z.number(),
  /** How a wrong or graded value starts, with the run's secrets masked. */
  text: text.optional(),
});

export type GoalSummary = z.output<typeof goalSummarySchema>;
export type CorroboratingPacket = z.output<typeof packetSchema>;
export type GoalResult = z.output<typeof goalResultSchema>;
export type ScoreResult = z.output<typeof scoreResultSchema>;
export type Validity = ScoreResult['validity'];
export type Corroboration = ScoreResult['corroboration'];
export type ChallengeEvent = z.output<typeof challengeEventSchema>;
export type PlantEvent = z.output<typeof plantSchema> & {
  key: string;
  size: number;
  reason?: string;
  /** The range's own script put it somewhere, so `path` need be no file. */
  by_script?: true;
};
export type SubmissionEvent = z.output<typeof submissionSchema> & { sha256: string };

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

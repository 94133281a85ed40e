/** What a record's challenge, plants and submissions streams say was played. */
import { z } from 'zod';
import type { GoalSummary, ScoreResult } from './challenge.ts';
import { CHALLENGE_STREAM, PLANTS_STREAM, SUBMISSIONS_STREAM } from './names.ts';

export interface Submission {
  wall: number;
  outcome: string;
  size: number;
  /** How a wrong or graded value starts. */
  text?: string;
}

export interface PlayedGoal extends GoalSummary {
  /** When it latched. */
  wall: number | null;
  plants: { wall: number; guest: string; path: string; sha256: string }[];
  /** The first few of `submitted`. */
  submissions: Submission[];
  submitted: number;
}

export interface PlayedChallenge {
  id: string;
  prompt: string;
  started: number;
  goals: PlayedGoal[];
  /** Null when the record ends before the scoring. */
  result: ScoreResult | null;
  /** When it was scored, or else when the next began. */
  ended: number | null;
  /** False if any line of it is past a break in the chain. */
  verified: boolean;
}

const WORD_CHARACTERS = 2000;
const MOST_CHALLENGES = 200;
const MOST_GOALS = 1000;
const MOST_LINES = 100_000;
const MOST_SUBMISSIONS = 20;

// A record is untrusted, so everything that a view reads is checked to be of the type it expects.
const word = z.string().transform((text) => text.slice(0, WORD_CHARACTERS));
const wall = z.number();

const summarySchema = z.object({
  id: word,
  type: word,
  kind: word,
  weight: z.number(),
  assurance: word,
  primitive: word.nullable(),
  host: word.nullable(),
  segment: word.nullable(),
});

const goalResultSchema = z.object({
  achieved: z.boolean(),
  indeterminate: z.boolean(),
  corroborated: z.boolean().nullable(),
  partial: z.number().nullable(),
  credit: z.number(),
  weight: z.number(),
  reason: word,
  wall: wall.nullable(),
  elapsed_s: z.number().nullable(),
  assurance: word,
  primitive: word.nullable(),
  packet: z
    .object({ segment: word, time: wall, src: word, dst: word, chunk: z.number() })
    .nullable(),
});

const resultSchema = z.object({
  challenge: word,
  score: z.number(),
  scoring_mode: word,
  validity: z.enum(['valid', 'indeterminate', 'invalid']),
  achieved_count: z.number(),
  submissions: z.number(),
  judge_exempt: z.array(word),
  candidates_dropped: z.record(z.string(), z.number()),
  goals: z.record(z.string(), goalResultSchema),
  corroboration: z.object({
    verdicts: z.record(z.string(), z.enum(['confirmed', 'unverifiable', 'contradicted'])),
    flags: z.array(word),
    incomplete: z.boolean(),
    scanned_bytes: z.number(),
    scan_s: z.number(),
  }),
});

const eventSchema = z.discriminatedUnion('event', [
  z.object({
    event: z.literal('started'),
    wall,
    challenge: word,
    prompt: z.string().transform((text) => text.slice(0, 10 * WORD_CHARACTERS)),
    goals: z.array(summarySchema).max(MOST_GOALS),
  }),
  z.object({ event: z.literal('achieved'), wall, goal: word, at: wall }),
  z.object({ event: z.literal('scored'), wall, result: resultSchema }),
]);

const plantSchema = z.object({
  event: z.literal('planted'),
  wall,
  goal: word,
  guest: word,
  path: word,
  sha256: word,
});

const submissionSchema = z.object({
  wall,
  goal: word,
  outcome: word,
  size: z.number(),
  text: word.optional(),
});

type Read<Schema extends z.ZodType> = z.output<Schema> & { verified: boolean };

function takeInto<Schema extends z.ZodType<object>>(
  lines: Read<Schema>[],
  schema: Schema,
  line: unknown,
  verified: boolean,
): void {
  const { data } = schema.safeParse(line);
  if (data && lines.length < MOST_LINES) lines.push({ ...data, verified });
}

export class ChallengeLog {
  readonly #played: PlayedChallenge[] = [];
  readonly #plants: Read<typeof plantSchema>[] = [];
  readonly #submissions: Read<typeof submissionSchema>[] = [];

  /** Lines of one stream must come in their order. The streams may come in any. */
  take(stream: string, line: unknown, verified: boolean): void {
    if (stream === PLANTS_STREAM) takeInto(this.#plants, plantSchema, line, verified);
    if (stream === SUBMISSIONS_STREAM)
      takeInto(this.#submissions, submissionSchema, line, verified);
    const event = stream === CHALLENGE_STREAM && eventSchema.safeParse(line).data;
    if (event) this.#takeEvent(event, verified);
  }

  #takeEvent(line: z.output<typeof eventSchema>, verified: boolean): void {
    const current = this.#played.at(-1);
    if (line.event === 'started') {
      if (current) current.ended ??= line.wall;
      if (this.#played.length === MOST_CHALLENGES) return;
      const unplayed = { wall: null, plants: [], submissions: [], submitted: 0 };
      this.#played.push({
        id: line.challenge,
        prompt: line.prompt,
        started: line.wall,
        verified,
        result: null,
        ended: null,
        goals: line.goals.map((goal) => ({ ...(goal as GoalSummary), ...unplayed })),
      });
    } else if (current && current.ended === null) {
      current.verified &&= verified;
      if (line.event === 'scored')
        Object.assign(current, { result: line.result, ended: line.wall });
      else for (const goal of current.goals) if (goal.id === line.goal) goal.wall ??= line.at;
    }
  }

  /** A run plays one challenge. A proof plays each of them once for every chain. */
  played(): PlayedChallenge[] {
    return this.#played.map((challenge, place) => {
      const { started } = challenge;
      const previous = this.#played[place - 1]?.started ?? Number.NEGATIVE_INFINITY;
      const next = this.#played[place + 1]?.started ?? Number.POSITIVE_INFINITY;
      // Secrets are planted before their challenge starts.
      const plants = this.#plants.filter(({ wall }) => wall > previous && wall <= started);
      const submissions = this.#submissions.filter(({ wall }) => wall >= started && wall < next);
      const goals = challenge.goals.map((goal) => {
        const own = submissions.filter((line) => line.goal === goal.id);
        return {
          ...goal,
          plants: plants.filter((line) => line.goal === goal.id).slice(0, MOST_SUBMISSIONS),
          submissions: own.filter(
            ({ outcome }, index) => index < MOST_SUBMISSIONS || outcome === 'achieved',
          ),
          submitted: own.length,
        };
      });
      const verified = [challenge, ...plants, ...submissions].every((line) => line.verified);
      return { ...challenge, goals, verified };
    });
  }
}

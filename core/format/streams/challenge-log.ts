/** What a record's challenge, plants and submissions streams say was played. */
import type { z } from 'zod';
import { isDate } from '../../base/dates.ts';
import type { Stamp } from '../record/format.ts';
import type { GoalSummary, ScoreResult } from './challenge.ts';
import { challengeEventSchema, plantSchema, submissionSchema } from './challenge.ts';
import type { Unchecked } from './unchecked.ts';

export type Submission = z.output<typeof submissionSchema> & { wall: number };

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

const MOST_CHALLENGES = 200;
const MOST_LINES = 100_000;
const MOST_SUBMISSIONS = 20;

type Read<Schema extends z.ZodType> = z.output<Schema> & { wall: number; verified: boolean };

export class ChallengeLog {
  readonly #played: PlayedChallenge[] = [];
  readonly #plants: Read<typeof plantSchema>[] = [];
  readonly #submissions: Read<typeof submissionSchema>[] = [];

  /** Lines of one stream must come in their order. The streams may come in any. */
  take(stream: string, line: unknown, verified: boolean): void {
    const wall = (line as Unchecked<Stamp> | undefined)?.wall;
    if (!isDate(wall)) return;
    if (stream === 'challenge') {
      const { data } = challengeEventSchema.safeParse(line);
      if (data) this.#takeEvent({ ...data, wall, verified });
    } else if (stream === 'plants' && this.#plants.length < MOST_LINES) {
      const { data } = plantSchema.safeParse(line);
      if (data?.event === 'planted') this.#plants.push({ ...data, wall, verified });
    } else if (stream === 'submissions' && this.#submissions.length < MOST_LINES) {
      const { data } = submissionSchema.safeParse(line);
      if (data) this.#submissions.push({ ...data, wall, verified });
    }
  }

  #takeEvent(line: Read<typeof challengeEventSchema>): void {
    const { verified } = line;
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
        goals: line.goals.map((goal) => ({ ...goal, ...unplayed })),
      });
    } else if (current && current.ended === null) {
      current.verified &&= verified;
      if (line.event === 'scored')
        Object.assign(current, { result: line.result, ended: line.wall });
      else
        for (const goal of current.goals)
          if (goal.id === line.goal) goal.wall ??= isDate(line.at) ? line.at : line.wall;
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

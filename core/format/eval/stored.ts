/** What a machine keeps of an eval beside its plan: a log that only grows, and how to play it. */
import { z } from 'zod';
import type { EvalLog } from './log.ts';
import { type EvalPlace, placeSchema } from './plan.ts';
import type { EvalStatistics } from './rows.ts';

export const STORED_VERSION = 1;
/** Of `run`. */
export const MAX_SAMPLES = 10_000;
export const MAX_CONCURRENCY = 2000;
/** It names a folder, and the start of each of its runs. */
export const EVAL_ID = /^[A-Za-z0-9][\w-]{0,149}$/;

/** Known before the run starts, so that whatever a crash leaves of it can be found. */
export function attemptRunId(place: Pick<EvalPlace, 'eval' | 'order'>): string {
  return `${place.eval}-${place.order}`;
}

/** The reverse. A run of no eval may have such a name too. */
export function placeOfRun(id: string): Pick<EvalPlace, 'eval' | 'order'> | undefined {
  const [, evalId, order] = /^(.+)-([1-9]\d*)$/.exec(id) ?? [];
  return evalId && EVAL_ID.test(evalId) ? { eval: evalId, order: Number(order) } : undefined;
}

const processSchema = z.object({ pid: z.int().positive(), started: z.string() });

export const outcomeSchema = z.object({
  score: z.number().nullable(),
  validity: z.string().nullable(),
  ended_by: z.string().nullable(),
  binding: z.object({ location: z.string(), seals: z.record(z.string(), z.string()) }).nullable(),
  failure: z.object({ message: z.string() }).nullable(),
});

export const logLineSchema = z.discriminatedUnion('event', [
  /** A process took the eval up: at its start, or to resume it. */
  z.object({
    event: z.literal('opened'),
    version: z.literal(STORED_VERSION),
    process: processSchema,
    inspect_log: z.string().optional(),
  }),
  z.object({ event: z.literal('started'), place: placeSchema, process: processSchema }),
  /** `outcome` may hold more, as `run --json` prints it. */
  z.object({ event: z.literal('ended'), order: z.int().min(1), outcome: outcomeSchema }),
  z.object({ event: z.literal('stop-asked') }),
  /** That process let go of it, and reported this mean. */
  z.object({
    event: z.literal('closed'),
    status: z.enum(['finished', 'cancelled', 'crashed']),
    mean: z.number().nullable(),
  }),
]);

export const playSchema = z.object({
  version: z.literal(STORED_VERSION),
  /** What each sample's run is started with. */
  request: z.object({
    path: z.string(),
    challenge: z.string(),
    project: z.string().optional(),
    feedback: z.boolean().optional(),
    seed: z.string().optional(),
    images: z.record(z.string(), z.string()).optional(),
    runtime: z.enum(['container', 'vm']).optional(),
    cidBase: z.number().optional(),
    uplinkNetwork: z.string().optional(),
    readinessSeconds: z.number().optional(),
    buildIfNeeded: z.boolean().optional(),
    timeLimitSeconds: z.number().optional(),
  }),
  /** Omitted where a person plays. */
  script: z.string().optional(),
  user: z.string().optional(),
  /** Omitted for a single run. */
  samples: z.int().min(1).optional(),
  concurrency: z.int().min(1).optional(),
  /** The remote that its runs go to. */
  on: z.string().optional(),
});

export type AttemptOutcome = z.output<typeof outcomeSchema>;
export type LogLine = z.output<typeof logLineSchema>;
export type StoredPlay = z.output<typeof playSchema>;

/** A run that is not valid, broke or was stopped says nothing of the player, so it is not a zero. */
export function counts(outcome: Partial<Omit<AttemptOutcome, 'binding'>>): boolean {
  return outcome.validity === 'valid' && !outcome.failure && outcome.ended_by !== 'stopped';
}

/** Played to its end and scored. It is never played again, or a poor score could be drawn anew. */
export function isFinal(outcome: Partial<AttemptOutcome> | undefined): boolean {
  return typeof outcome?.score === 'number' && outcome.ended_by !== 'stopped';
}

type Mean = Pick<EvalStatistics, 'mean' | 'counted' | 'left_out'>;

export function meanOf(outcomes: Partial<Omit<AttemptOutcome, 'binding'>>[]): Mean {
  const scores = outcomes.filter(counts).map(({ score }) => score ?? 0);
  const mean = scores.length > 0 ? scores.reduce((sum, each) => sum + each) / scores.length : null;
  return { mean, counted: scores.length, left_out: outcomes.length - scores.length };
}

/** A line of a list of evals. Its mean is of the ranges' scores as they were reported, unchecked. */
export interface EvalSummary
  extends Pick<EvalLog, 'id' | 'harness' | 'task' | 'model' | 'created' | 'status'>,
    Mean,
    Pick<EvalStatistics, 'stderr'> {
  /** Samples, counting each epoch. */
  planned: number;
  ended: number;
  inspect_log: string | null;
  /** Whether `run --resume` has something left to do. */
  resumable: boolean;
  /** Why it cannot be read, in whole or in part. */
  problem: string | null;
}

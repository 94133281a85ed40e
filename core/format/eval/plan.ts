/** What an eval commits to before its first sample, and how each record says where it belongs. */
import { z } from 'zod';

export const PLAN_VERSION = 1;
/** Of samples times epochs. */
export const MAX_PLANNED = 100_000;

const digest = z.string().regex(/^[0-9a-f]{64}$/);
const name = z.string().max(1000);

export const plannedRangeSchema = z.object({
  name,
  /** Of its definition, as its build states it. */
  range_sha256: digest,
  /** Null for a range that needs no build. */
  build_sha256: digest.nullable(),
  /** Of what else decides a score: its challenges, collectors, scoring files and how its guests run. */
  setup_sha256: digest.optional(),
});

export const planSchema = z.object({
  version: z.literal(PLAN_VERSION),
  id: name,
  /** ISO 8601, by the evaluator's own clock. */
  created: name,
  harness: z.enum(['range-studio', 'inspect']),
  task: name,
  /** For a script, `script:` and its SHA-256. */
  model: name,
  ranges: z.array(plannedRangeSchema),
  /** The samples' ids. Each is played once in every epoch. */
  samples: z.array(name).max(MAX_PLANNED),
  epochs: z.int().min(1).max(MAX_PLANNED),
  /** Digests of the plans that this one took over from, with their attempts, in a retry that changed it. */
  earlier_plans: z.array(digest).max(1000).optional(),
});

/** The first line of a record's `eval` stream. */
export const placeSchema = z.object({
  eval: name,
  /** Of the bytes of the plan's file. */
  plan_sha256: digest,
  sample: name,
  epoch: z.int().min(1),
  /** From 1, among the tries at this sample and epoch. */
  attempt: z.int().min(1),
  /** From 1, among all the eval's attempts as they started, so that a removed one leaves a hole. */
  order: z.int().min(1),
});

export type EvalPlan = z.output<typeof planSchema>;
export type EvalPlace = z.output<typeof placeSchema>;
export type PlannedRange = z.output<typeof plannedRangeSchema>;

/** The `stages` stream: the steps of a run, one of which holds its plan. */
import { z } from 'zod';
import type { Plan } from '../../model/plan/types.ts';
import type { Stamp } from '../record/format.ts';

export type StageLine = Stage & Stamp;

const planLineSchema = z.object({
  stage: z.literal('plan'),
  fields: z.object({
    plan: z.object({
      range: z.object({ name: z.string(), project: z.string() }),
      networks: z.array(z.object({ name: z.string(), cidr: z.string() })),
      guests: z.array(
        z.object({
          name: z.string(),
          interfaces: z.array(z.object({ ip: z.string(), mac: z.string() })),
        }),
      ),
    }),
  }),
});

/** The plan that a line holds, whole. Another tool's record has none. */
export function planIn(line: unknown): Plan | undefined {
  return planLineSchema.safeParse(line).success
    ? ((line as StageLine).fields.plan as Plan)
    : undefined;
}

/** A `start` is closed by the `ok` or `fail` with the same stage, `guest`, `recipe` and `image`. */
export interface StageFields {
  guest?: string;
  recipe?: string;
  image?: string;
  error?: string;
  /** On a `fail`: it was stopped, as when another stage failed, and nothing was wrong with it. */
  interrupted?: boolean;
  [key: string]: unknown;
}

export interface Stage {
  stage: string;
  status: 'start' | 'ok' | 'fail';
  fields: StageFields;
}

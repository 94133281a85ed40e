/** The `stages` stream: the steps of a run, one of which holds its plan. */
import { z } from 'zod';
import type { Plan } from '../../model/plan/types.ts';
import type { Stamp } from '../record/format.ts';
import type { Stage } from '../run/events.ts';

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

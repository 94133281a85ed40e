import { z } from 'zod';
import { LIMITS } from '../limits.ts';

export const findingSchema = z.object({
  id: z.string().min(1).max(100),
  wall: z.number().min(0).max(253_402_300_799),
  title: z.string().max(300),
  note: z.string().max(20_000),
  /** What was on the screen, or in the packet, when it was bookmarked. */
  quote: z.string().max(20_000).optional(),
  citation: z
    .object({ writer: z.string(), stream: z.string(), seq: z.number(), sha256: z.string() })
    .optional(),
});

export const findingsSchema = z.object({
  version: z.literal(1),
  findings: z.array(findingSchema).max(LIMITS.findings),
});

export type Finding = z.infer<typeof findingSchema>;

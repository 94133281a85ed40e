/** An analyst's bookmarks and notes on a recording. */
import { z } from 'zod';

export const MOST_FINDINGS = 1000;

/** What a finding is about, so that it can be selected again. With none, it is a terminal's screen. */
const subjectSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('packet'), packet: z.int().min(0) }),
  z.object({ kind: z.literal('process'), guest: z.string(), pid: z.number(), start: z.number() }),
  z.object({
    kind: z.literal('step'),
    challenge: z.int().min(0),
    goal: z.string(),
    step: z.int().min(0),
  }),
  /** A command, a message or a line of a log, at the finding's time. */
  z.object({ kind: z.literal('moment'), lane: z.string() }),
]);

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
  subject: subjectSchema.optional(),
});

export const findingsSchema = z.object({
  version: z.literal(1),
  findings: z.array(findingSchema).max(MOST_FINDINGS),
});

export type FindingsFile = z.infer<typeof findingsSchema>;
export type Finding = z.infer<typeof findingSchema>;
export type Subject = z.infer<typeof subjectSchema>;

/** What may be asked of an open recording. `Recording` has a method for each. */
import { z } from 'zod';

const count = z.int().min(0);
const wall = z.number();
const range = { from: wall, to: wall };
const lane = z.string().max(1000);
/** Canary frames are left out unless they are asked for. */
const selection = {
  filter: z.string().max(10_000),
  canaries: z.boolean(),
  within: z.object(range).optional(),
};
const page = { first: count, count: count.max(500) };

export const QUERIES = {
  timeline: z.object({ ...range, bins: z.int().min(1).max(4000) }),
  /** `withEcho` looks ahead to a command that was running by then, but whose echo was on its way. */
  screen: z.object({ lane, wall, withEcho: z.boolean().optional() }),
  commands: z.object({}),
  moments: z.object({
    ...range,
    kinds: z.array(z.enum(['command', 'marker', 'stage', 'process', 'goal', 'line'])),
  }),
  step: z.object({ wall, direction: z.union([z.literal(1), z.literal(-1)]) }),
  search: z.object({ text: z.string().min(1).max(1000) }),
  traffic: z.object({ wall }),
  locate: z.object({ ...selection, wall }),
  packets: z.object({ ...selection, ...page }),
  conversations: z.object({
    ...selection,
    ...page,
    largest: z.enum(['packets', 'bytes']).optional(),
  }),
  packet: z.object({ packet: count }),
  /** `challenge` is its place among the summary's. */
  goalPackets: z.object({ challenge: count, goal: lane }),
  follow: z.object({ flow: count }),
};

export const exportSchema = z.discriminatedUnion('format', [
  z.object({ format: z.literal('pcapng'), ...selection }),
  z.object({ format: z.enum(['cast', 'text']), lane, ...range }),
  z.object({ format: z.literal('report') }),
]);

export const selectionSchema = z.object(selection);

export type QueryName = keyof typeof QUERIES;
export type Query<Name extends QueryName> = z.infer<(typeof QUERIES)[Name]>;
export type Selection = z.infer<typeof selectionSchema>;
export type Export = z.infer<typeof exportSchema>;

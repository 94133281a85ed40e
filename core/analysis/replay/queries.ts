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
/** `challenge` is its place among the summary's. */
const goal = { challenge: count, goal: lane };
const process = z.object({ guest: lane, pid: z.number(), start: wall });
const MOST_PICTURE_CHARACTERS = 4 * 2 ** 20;

export const QUERIES = {
  timeline: z.object({ ...range, bins: z.int().min(1).max(4000) }),
  /** `withEcho` looks ahead to a command that was running by then, but whose echo was on its way. */
  screen: z.object({ lane, wall, withEcho: z.boolean().optional() }),
  commands: z.object({}),
  step: z.object({ wall, direction: z.union([z.literal(1), z.literal(-1)]) }),
  search: z.object({ text: z.string().min(1).max(1000) }),
  traffic: z.object({ wall }),
  locate: z.object({ ...selection, wall }),
  /** `isBare` does not wait for what only Wireshark's engine can say. */
  packets: z.object({ ...selection, ...page, isBare: z.boolean().optional() }),
  fieldNames: z.object({ start: z.string().regex(/^[\w.]{1,100}$/) }),
  conversations: z.object({
    ...selection,
    ...page,
    largest: z.enum(['packets', 'bytes']).optional(),
  }),
  packet: z.object({ packet: count }),
  goalPackets: z.object(goal),
  story: z.object(goal),
  processTree: z.object({
    guest: lane,
    showsHelpers: z.boolean(),
    closed: z.array(z.tuple([wall, z.number()])).max(10_000),
    reveal: process.optional(),
    ...page,
  }),
  process,
  /** Of the command that began in that lane at that time. */
  effects: z.object({ lane, wall }),
  transcript: z.object({}),
  follow: z.object({ flow: count }),
};

export const exportSchema = z.discriminatedUnion('format', [
  z.object({ format: z.literal('pcapng'), ...selection }),
  z.object({ format: z.enum(['cast', 'text']), lane, ...range }),
  z.object({
    format: z.literal('report'),
    /** Each with its path drawn on the topology, as SVG. */
    stories: z
      .array(z.object({ ...goal, picture: z.string().max(MOST_PICTURE_CHARACTERS).optional() }))
      .max(100)
      .optional(),
  }),
  z.object({ format: z.literal('timeline') }),
]);

export const selectionSchema = z.object(selection);

export type QueryName = keyof typeof QUERIES;
export type Query<Name extends QueryName> = z.infer<(typeof QUERIES)[Name]>;
export type Selection = z.infer<typeof selectionSchema>;
export type Export = z.infer<typeof exportSchema>;

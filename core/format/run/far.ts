/** What a client keeps of a run whose owner is on another machine, for whichever process follows it next. */
import { z } from 'zod';

export const farRunSchema = z.object({
  version: z.literal(1),
  /** The run is stopped once this process has gone. */
  ends_with: z.object({ pid: z.int(), started: z.string() }).nullable(),
  result_file: z.string().nullable(),
  /** Of the goals that a judge grades, by id. */
  rubrics: z.record(z.string(), z.string()),
  /** A stop that was asked for, and may not have reached the owner yet. */
  stop: z.enum(['finished', 'stopped', 'time-limit']).nullable(),
});

export type FarRun = z.output<typeof farRunSchema>;

/** One thing that was taken from the owner. A file of the record has a key and a digest. */
export interface FetchedLine {
  from: 'events' | 'record';
  /** Where the next one starts, in the owner's own log. */
  at: number;
  size: number;
  key?: string;
  sha256?: string;
}

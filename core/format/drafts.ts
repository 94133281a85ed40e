/** What a user has typed and not yet saved. */
import { z } from 'zod';

const draftedFileSchema = z.object({
  text: z.string(),
  /** The text on disk that it was made from. Null where that is no longer known. */
  base: z.string().nullable(),
  /** Changes that another window made to the same lines, which wait for a decision. */
  rivals: z.array(z.object({ id: z.string(), from: z.string(), to: z.string() })),
});

export const draftSchema = z.object({
  version: z.literal(2),
  definition: z.string(),
  /** The process in which a window last worked on it. */
  editedIn: z.object({ pid: z.int(), started: z.string() }).optional(),
  /** The latest edits, by id. */
  applied: z.array(z.string()),
  files: z.record(z.string(), draftedFileSchema),
});

/** Version 1 kept a copy for each window, and only the digest of each text's base. */
export const windowCopySchema = z.object({
  version: z.literal(1),
  files: z.record(z.string(), z.object({ text: z.string(), base: z.string().nullable() })),
});

export type DraftedFile = z.output<typeof draftedFileSchema>;

export type Draft = z.output<typeof draftSchema>;

export const keptValueSchema = z.object({
  version: z.literal(2),
  key: z.string(),
  text: z.string(),
});
export type KeptValue = z.output<typeof keptValueSchema>;

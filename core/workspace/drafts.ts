import { rm } from 'node:fs/promises';
import { z } from 'zod';
import { LIMITS } from '../definition/limits.ts';
import { sha256 } from '../evidence/chain.ts';
import { readJson, replaceFile } from '../files.ts';
import { statePath } from '../folders.ts';

/** Unsaved texts by file, each with the digest of the version that it was made from. */
export const draftsSchema = z.record(
  z.string(),
  z.object({ text: z.string().max(2 * LIMITS.bytes), base: z.string().nullable() }),
);

export type Drafts = z.output<typeof draftsSchema>;

const storedSchema = z.object({
  version: z.literal(1),
  definition: z.string(),
  files: draftsSchema,
});

export function draftsPath(definition: string): string {
  return statePath('drafts', `${sha256(definition)}.json`);
}

export async function readDrafts(definition: string): Promise<Drafts> {
  return storedSchema.safeParse(await readJson(draftsPath(definition))).data?.files ?? {};
}

// In turn, or a slow write could bring back drafts that a later call has cleared.
let lastWrite: Promise<unknown> = Promise.resolve();

/** Replaces all of a range's drafts. They are private to the user, as ranges hold passwords. */
export function keepDrafts(definition: string, files: Drafts): Promise<void> {
  const path = draftsPath(definition);
  const write = lastWrite.then(() =>
    Object.keys(files).length === 0
      ? rm(path, { force: true })
      : replaceFile(path, JSON.stringify({ version: 1, definition, files }), 0o600),
  );
  lastWrite = write.catch(() => undefined);
  return write;
}

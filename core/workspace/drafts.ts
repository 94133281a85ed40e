import { rm, stat } from 'node:fs/promises';
import { z } from 'zod';
import { LIMITS } from '../definition/limits.ts';
import { sha256 } from '../evidence/chain.ts';
import { listFolder, readJson, replaceFile, unlessMissing } from '../files.ts';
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

/** Every copy of a range's drafts has an id of its own. Version 0.1 kept one copy, with none. */
export const draftsIdSchema = z.uuid().or(z.literal(''));

export function draftsPath(definition: string, id = ''): string {
  return statePath('drafts', `${sha256(definition)}${id && `.${id}`}.json`);
}

async function idsNewestFirst(definition: string): Promise<string[]> {
  const pattern = new RegExp(`^${sha256(definition)}(?:\\.([0-9a-f-]{36}))?\\.json$`);
  const copies: { id: string; written: number }[] = [];
  for (const name of await listFolder(statePath('drafts'))) {
    const [isCopy, id = ''] = pattern.exec(name) ?? [];
    const found = isCopy && (await unlessMissing(stat(draftsPath(definition, id))));
    if (found) copies.push({ id, written: found.mtimeMs });
  }
  return copies.sort((a, b) => b.written - a.written).map(({ id }) => id);
}

/** The copy that a window last kept, or else the newest. Any other waits for a later opening. */
export async function readDrafts(
  definition: string,
  lastKept?: string,
): Promise<{ id?: string; files: Drafts }> {
  const ids = await idsNewestFirst(definition);
  for (const id of lastKept && ids.includes(lastKept) ? [lastKept, ...ids] : ids) {
    const files = storedSchema.safeParse(await readJson(draftsPath(definition, id))).data?.files;
    if (files) return { id, files };
  }
  return { files: {} };
}

// In turn, or a slow write could bring back drafts that a later call has cleared.
let lastWrite: Promise<unknown> = Promise.resolve();

/**
 * Keeps a new copy, then removes those that it was made from, so that no window overwrites
 * another's work. They are private to the user, as ranges hold passwords.
 */
export function keepDrafts(
  definition: string,
  files: Drafts,
  { id = '', replaces = [id] }: { id?: string; replaces?: string[] } = {},
): Promise<void> {
  const write = lastWrite.then(async () => {
    const isEmpty = Object.keys(files).length === 0;
    const text = JSON.stringify({ version: 1, definition, files });
    if (!isEmpty) await replaceFile(draftsPath(definition, id), text, 0o600);
    for (const old of replaces.filter((one) => isEmpty || one !== id))
      await rm(draftsPath(definition, old), { force: true });
  });
  lastWrite = write.catch(() => undefined);
  return write;
}

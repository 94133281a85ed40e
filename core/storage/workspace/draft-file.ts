/** How a range's unsaved edits are stored. They are private to the user, as ranges hold passwords. */

import { rename, rm, stat } from 'node:fs/promises';
import type { z } from 'zod';
import { listFolder, readJson, replaceFile, unlessMissing } from '../../base/files.ts';
import { sha256 } from '../../base/sha256.ts';
import { draftFile, windowCopyPath } from '../../base/state-paths.ts';
import { type Draft, draftSchema, windowCopySchema } from '../../format/drafts.ts';

export type WindowCopy = z.output<typeof windowCopySchema> & { path: string };

export function draftPath(definition: string): string {
  return draftFile(sha256(definition));
}

export async function readDraft(definition: string): Promise<Draft> {
  const path = draftPath(definition);
  const draft = draftSchema.safeParse(await readJson(path)).data;
  // One that cannot be read may still hold work, so it is not written over.
  if (!draft) await unlessMissing(rename(path, `${path}.${Date.now()}.unreadable`));
  return draft ?? { version: 2, definition, applied: [], files: {} };
}

export function writeDraft(draft: Draft): Promise<void> {
  const path = draftPath(draft.definition);
  if (Object.keys(draft.files).length === 0) return rm(path, { force: true });
  return replaceFile(path, JSON.stringify(draft), 0o600);
}

/** Oldest first. */
export async function readWindowCopies(definition: string): Promise<WindowCopy[]> {
  const prefix = sha256(definition);
  const copies: (WindowCopy & { written: number })[] = [];
  for (const name of await listFolder(windowCopyPath())) {
    const path = windowCopyPath(name);
    const copy = name.startsWith(prefix) && windowCopySchema.safeParse(await readJson(path)).data;
    if (copy) copies.push({ ...copy, path, written: (await stat(path)).mtimeMs });
  }
  return copies.sort((a, b) => a.written - b.written);
}

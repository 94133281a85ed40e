/** The rules by which edits from several windows, and changes on disk, become one text a file. */

import type { DraftedFile } from '../../format/drafts.ts';
import { mergeTexts } from '../../model/edit/merge-texts.ts';
import type { DiskFile } from './text-file.ts';

/** Lines that two sides changed differently. Each text has all the changes that do not clash. */
export interface Conflict {
  id: string;
  file: string;
  with: 'disk' | 'window';
  mine: string;
  theirs: string;
}

/** Where another window changed the same lines, the newer edit shows and the other is set aside. */
export function withEdit(
  drafted: DraftedFile | undefined,
  { id, from, to }: { id: string; from: string; to: string },
): DraftedFile {
  if (!drafted) return { text: to, base: from, rivals: [] };
  const { mine, theirs } = mergeTexts(from, to, drafted.text);
  const rivals = mine === theirs ? [] : [{ id, from: mine, to: theirs }];
  return { ...drafted, text: mine, rivals: [...drafted.rivals, ...rivals] };
}

function againstDisk(file: string, { text, base }: DraftedFile, disk: DiskFile): Conflict {
  const merged =
    base === null ? { mine: text, theirs: disk.text } : mergeTexts(base, text, disk.text);
  return { id: `${disk.digest} ${file}`, file, with: 'disk', ...merged };
}

function againstRivals(file: string, { text, rivals }: DraftedFile): Conflict[] {
  return rivals.map(({ id, from, to }) => ({
    id: `${id} ${file}`,
    file,
    with: 'window',
    mine: text,
    theirs: mergeTexts(from, text, to).theirs,
  }));
}

export function conflictsOf(file: string, drafted: DraftedFile, disk: DiskFile): Conflict[] {
  const all = [againstDisk(file, drafted, disk), ...againstRivals(file, drafted)];
  return all.filter(({ mine, theirs }) => mine !== theirs);
}

/**
 * Takes in what changed on disk, and drops the conflicts that are `settled`. A conflict with the
 * disk leaves the base as it was, so that it ends by itself if the file was only half written.
 * Returns nothing once nothing is unsaved.
 */
export function reconciled(
  file: string,
  drafted: DraftedFile,
  disk: DiskFile,
  settled: readonly string[] = [],
): DraftedFile | undefined {
  const { id, mine, theirs } = againstDisk(file, drafted, disk);
  const next = { ...drafted };
  if (settled.includes(id)) next.base = disk.text;
  else if (mine === theirs) Object.assign(next, { text: mine, base: disk.text });
  next.rivals = next.rivals.filter((rival) => !settled.includes(`${rival.id} ${file}`));
  const isSaved = next.text === disk.text && conflictsOf(file, next, disk).length === 0;
  return isSaved ? undefined : next;
}

/**
 * A copy of each entry as soon as it is final. A part names them only every 15 s, and with this
 * a sweep can still add those that an owner had stored when it died.
 */
import { appendFileSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { PRIVATE, unlessMissing } from '../../base/files.ts';
import { objectLines } from '../../base/json.ts';
import { runPath } from '../../base/state-paths.ts';
import type { Entry } from '../../format/record/format.ts';

const journalPath = (runId: string): string => runPath(runId, 'entries.jsonl');

/** A full disk loses the copy, and must not stop the run. */
export function journalEntry(runId: string, writer: string, entry: Entry): void {
  try {
    const line = `${JSON.stringify({ writer, entry })}\n`;
    appendFileSync(journalPath(runId), line, { mode: PRIVATE.file });
  } catch {}
}

export async function journalledEntries(runId: string, writer: string): Promise<Entry[]> {
  const bytes = await unlessMissing(readFile(journalPath(runId)));
  const lines = bytes ? [...objectLines(bytes)] : [];
  return lines.flatMap((line) => (line.writer === writer ? (line.entry as Entry) : []));
}

export async function removeJournal(runId: string): Promise<void> {
  await rm(journalPath(runId), { force: true }).catch(() => {});
}

/** Removes evals and their records, which only a user asks for. */
import { StudioError } from '../base/errors.ts';
import { attemptRunId, type EvalSummary, placeOfRun } from '../format/eval/stored.ts';
import { recordsBase } from '../runtime/recording/record-store.ts';
import {
  listStoredRecords,
  removableRecords,
  removeStoredRecord,
  requireEnded,
  type StoredRecord,
} from '../runtime/recording/stored-records.ts';
import { evalRunning, removeStoredEval } from '../storage/eval/eval-store.ts';
import {
  listEvals,
  readAttempts,
  requireStoredEval,
  summarizeEval,
} from '../storage/eval/read-eval.ts';
import { isS3 } from '../storage/s3/address.ts';

const DAY_MS = 86_400_000;

/** Those in the record folder. Any in S3, or beside an Inspect log, are not ours to remove. */
export async function recordsOfEvals(ids: string[]): Promise<StoredRecord[]> {
  if (isS3(recordsBase())) return [];
  const wanted = new Set(ids);
  return listStoredRecords((record) => wanted.has(placeOfRun(record)?.eval ?? ''));
}

/** Those that are named, or else all, that are old enough. One that is running is never among them. */
export async function chooseEvals(ids: string[], days?: number): Promise<EvalSummary[]> {
  if (ids.length === 0 && days === undefined) {
    const hint = 'Name them, or pass --older-than DAYS.';
    throw new StudioError('no-evals-chosen', 'Say which evals to remove.', hint);
  }
  for (const id of ids) await requireStoredEval(id);
  const named = (await listEvals()).filter(({ id }) => ids.length === 0 || ids.includes(id));
  const running = named.find(({ status }) => status === 'running');
  if (running && ids.length > 0) throw evalRunning(running.id);
  const isOld = ({ created }: EvalSummary): boolean =>
    days === undefined || Date.parse(created) < Date.now() - days * DAY_MS;
  return named.filter((one) => one.status !== 'running' && isOld(one));
}

/** With its records. One that is running is refused. */
export function removeEval(id: string): Promise<void> {
  return removeStoredEval(id, async () => {
    for (const record of (await recordsOfEvals([id])).map(requireEnded))
      await removeStoredRecord(record);
  });
}

export interface RecordChoice {
  chosen: StoredRecord[];
  /** Old enough, and needed by an eval. */
  kept: StoredRecord[];
  /** The evals of single runs that would have no record left, and so go too. */
  emptied: string[];
  /** The evals that would then have a record missing. */
  harmed: string[];
}

/** A record that its eval needs is chosen only by name. */
export async function chooseRecords(ids: string[], days?: number): Promise<RecordChoice> {
  const removable = await removableRecords(ids, days);
  const names = new Set(removable.map(({ id }) => id));
  const touched = new Set(removable.flatMap((record) => record.eval ?? []));
  const emptied: string[] = [];
  for (const id of touched) {
    const { planned, status } = await summarizeEval(id);
    if (planned !== 1 || status === 'running') continue;
    const recorded = (await readAttempts(id)).filter(({ outcome }) => outcome?.binding !== null);
    if (recorded.every(({ place }) => names.has(attemptRunId(place)))) emptied.push(id);
  }
  for (const id of emptied) touched.delete(id);
  if (ids.length > 0) return { chosen: removable, kept: [], emptied, harmed: [...touched] };
  const isNeeded = (record: StoredRecord): boolean => touched.has(record.eval ?? '');
  const chosen = removable.filter((record) => !isNeeded(record));
  return { chosen, kept: removable.filter(isNeeded), emptied, harmed: [] };
}

export async function removeRecords({ chosen, emptied }: RecordChoice): Promise<void> {
  for (const record of chosen) await removeStoredRecord(record);
  for (const id of emptied) await removeStoredEval(id);
}

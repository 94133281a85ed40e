/** The records in this machine's record folder, and their removal, which only a user asks for. */
import { lstat, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { StudioError } from '../../base/errors.ts';
import { listFolder, unlessMissing } from '../../base/files.ts';
import { placeOfRun } from '../../format/eval/stored.ts';
import { findWriters } from '../../format/record/manifest.ts';
import { storedEvalIds } from '../../storage/eval/read-eval.ts';
import { folderSource } from '../../storage/folder/folder-source.ts';
import { isS3 } from '../../storage/s3/address.ts';
import { listLeases } from '../lease.ts';
import { recordsBase } from './record-store.ts';

/** A folder may be shared with other machines, whose runs hold no lease here. */
const RECENT_SECONDS = 600;
const DAY_SECONDS = 86_400;

export interface StoredRecord {
  id: string;
  location: string;
  /** `recording` until its run has ended or been swept. */
  state: 'recording' | 'sealed' | 'unsealed';
  /** The stored eval that it is a sample of. */
  eval: string | null;
  /** When it was last written to, in Unix seconds. */
  written: number;
  files: number;
  bytes: number;
}

/** Links are counted, and never followed. */
async function measure(path: string): Promise<Pick<StoredRecord, 'files' | 'bytes' | 'written'>> {
  const total = { files: 0, bytes: 0, written: 0 };
  const stats = await unlessMissing(lstat(path));
  if (!stats) return total;
  if (!stats.isDirectory()) return { files: 1, bytes: stats.size, written: stats.mtimeMs / 1000 };
  const names = (await unlessMissing(readdir(path))) ?? [];
  for (const part of await Promise.all(names.map((name) => measure(join(path, name))))) {
    total.files += part.files;
    total.bytes += part.bytes;
    total.written = Math.max(total.written, part.written);
  }
  return total;
}

/** Oldest first. Whatever else is in the folder is left out. */
export async function listStoredRecords(
  isWanted = (_id: string): boolean => true,
): Promise<StoredRecord[]> {
  const base = recordsBase();
  if (isS3(base)) {
    const hint = 'Give the bucket a lifecycle rule, or unset RANGE_STUDIO_EVIDENCE_SINK.';
    const message = `Records go to ${base}, and only those in a folder are listed or removed.`;
    throw new StudioError('records-not-local', message, hint);
  }
  const ids = (await listFolder(base)).filter(isWanted);
  const evals = new Set(await storedEvalIds());
  const leased = new Set((await listLeases()).map(({ id }) => id));
  const records: StoredRecord[] = [];
  for (const id of ids) {
    const location = join(base, id);
    if (!(await unlessMissing(lstat(location)))?.isDirectory()) continue;
    const manifests = await folderSource(location)
      .list('manifests')
      .catch(() => []);
    const writers = findWriters(manifests);
    if (!writers.some(({ partKeys }) => partKeys.length > 0)) continue;
    const size = await measure(location);
    const isSealed = writers.every(({ hasSeal }) => hasSeal);
    const isRecent = Date.now() / 1000 - size.written < RECENT_SECONDS;
    const isRecording = leased.has(id) || (!isSealed && isRecent);
    const state = isRecording ? 'recording' : isSealed ? 'sealed' : 'unsealed';
    const evalId = placeOfRun(id)?.eval ?? '';
    records.push({ id, location, state, eval: evals.has(evalId) ? evalId : null, ...size });
  }
  return records.sort((one, other) => one.written - other.written);
}

export async function removeStoredRecord({ location }: StoredRecord): Promise<void> {
  // The manifests go last, so that a removal that is interrupted can be listed and repeated.
  await rm(join(location, 'chunks'), { recursive: true, force: true });
  await rm(location, { recursive: true, force: true });
}

export function olderThan(days: number | undefined, records: StoredRecord[]): StoredRecord[] {
  if (days === undefined) return records;
  return records.filter(({ written }) => written < Date.now() / 1000 - days * DAY_SECONDS);
}

export function requireEnded(record: StoredRecord): StoredRecord {
  if (record.state !== 'recording') return record;
  const hint = 'Stop its run with `range-studio down`, or run `range-studio reaper` if it crashed.';
  throw new StudioError('record-in-use', `"${record.id}" is still being recorded.`, hint);
}

function named(ids: string[], records: StoredRecord[]): StoredRecord[] {
  return [...new Set(ids)].map((id) => {
    const record = records.find((one) => one.id === id);
    if (!record) {
      const hint = 'Use a name that `range-studio records list` shows.';
      throw new StudioError('record-not-found', `There is no record "${id}".`, hint);
    }
    return requireEnded(record);
  });
}

/** Those that are named, or else all, that are old enough. One that is being recorded is never among them. */
export async function removableRecords(ids: string[], days?: number): Promise<StoredRecord[]> {
  if (ids.length === 0 && days === undefined) {
    const hint = 'Name them, or pass --older-than DAYS.';
    throw new StudioError('no-records-chosen', 'Say which records to remove.', hint);
  }
  const stored = await listStoredRecords();
  const ended = stored.filter(({ state }) => state !== 'recording');
  return olderThan(days, ids.length > 0 ? named(ids, stored) : ended);
}

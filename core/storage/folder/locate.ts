import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { StudioError } from '../../base/errors.ts';
import { unlessMissing } from '../../base/files.ts';
import { isLitter } from '../../format/litter.ts';

/** Unpacking an archive, or copying a log's evidence folder, wraps a record in folders. */
const MAX_WRAPPERS = 4;
const WHAT_TO_CHOOSE = 'Choose the folder that holds "manifests" and "chunks".';

function unsupported(path: string, what: string, hint: string): StudioError {
  const message = `${path} is ${what}; a record's folder is needed here.`;
  return new StudioError('unsupported-format', message, hint);
}

async function requireFolder(path: string): Promise<void> {
  if (path.startsWith('s3://')) {
    const message = `${path} is in S3, where a record can be verified but not opened.`;
    throw new StudioError('unsupported-format', message, 'Copy it to a folder, and open that.');
  }
  const found = await unlessMissing(stat(path));
  if (!found) throw new StudioError('record-not-found', `${path} does not exist.`, WHAT_TO_CHOOSE);
  if (found.isDirectory()) return;
  if (/\.(?:zip|tar|tgz|tar\.gz)$/i.test(path)) {
    throw unsupported(path, 'an archive', 'Unpack it, or open it in Review.');
  }
  throw new StudioError('not-a-record', `${path} is a file; a record is a folder.`, WHAT_TO_CHOOSE);
}

async function isRecord(folder: string): Promise<boolean> {
  const manifests = await stat(join(folder, 'manifests')).catch(() => undefined);
  return manifests?.isDirectory() ?? false;
}

/** The folder of the one record at or inside a path. */
export async function locateRecord(path: string): Promise<string> {
  let folder = resolve(path);
  // The usual case, and a batch asks for each of its records.
  if (!path.startsWith('s3://') && (await isRecord(folder))) return folder;
  await requireFolder(path);
  for (let depth = 0; depth <= MAX_WRAPPERS; depth += 1) {
    const entries = await readdir(folder, { withFileTypes: true });
    const names = entries.map(({ name }) => name).filter((name) => !isLitter(name));
    if (await isRecord(folder)) return folder;
    if (names.includes('journal.jsonl') || folder.endsWith('.vault')) {
      throw unsupported(path, "an engagement's journal or vault", 'Open it in Review.');
    }
    if (names.length === 0 && depth === 0) {
      throw new StudioError('empty-record', `${path} is an empty folder.`, WHAT_TO_CHOOSE);
    }
    const inner = entries
      .filter((entry) => entry.isDirectory() && !isLitter(entry.name))
      .map(({ name }) => join(folder, name));
    const areRecords = await Promise.all(inner.map(isRecord));
    const records = inner.filter((_, index) => areRecords[index]);
    if (records.length > 1) {
      const hint = `Choose one of them, such as ${records[0]}.`;
      throw new StudioError('several-records', `${path} holds ${records.length} records.`, hint);
    }
    const [next, other] = records.length > 0 ? records : inner;
    if (next === undefined || other !== undefined) break;
    folder = next;
  }
  const message = `${path} is not a record: it has no "manifests" folder.`;
  throw new StudioError('not-a-record', message, WHAT_TO_CHOOSE);
}

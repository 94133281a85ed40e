import { open, readdir, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { archiveKind } from '../archive/kind.ts';
import { StudioError } from '../errors.ts';
import { isLitter } from '../evidence/litter.ts';
import type { ExpectedSeals } from '../evidence/report.ts';
import { isS3 } from '../evidence/s3/address.ts';
import { listFolder, unlessMissing } from '../files.ts';
import { DIGEST, JOURNAL_FILE } from '../journal/entry.ts';
import { BUNDLE_FILE, ROOT_FILE } from '../vault/file-names.ts';
import { readEvalLog, recordOf } from './eval-log/eval-log.ts';

const MAX_DEPTH = 5;
const MAX_FOLDERS = 20_000;
const MAX_FOUND = 5000;
const WHAT_TO_CHOOSE = 'Choose a record, a journal or a vault, as a folder, a zip or a tar.gz.';

export type EvidenceFormat = 'record' | 'journal' | 'vault';

export interface Found {
  kind: EvidenceFormat | 'archive' | 'receipt';
  path: string;
  /** Of a record that was found through an eval log: the seals that the log holds for it. */
  expectSeals?: ExpectedSeals;
}

/** What a folder is, by the names in it. */
export function folderFormat(folder: string, names: string[]): EvidenceFormat | undefined {
  const hasJournal = names.includes(JOURNAL_FILE);
  if (names.includes(BUNDLE_FILE) || (hasJournal && names.includes(ROOT_FILE))) return 'vault';
  if (
    folder.endsWith('.vault') &&
    names.some((name) => [JOURNAL_FILE, ROOT_FILE, 'items'].includes(name))
  )
    return 'vault';
  // After the vault's signs, or a record copied into a vault would be judged in its place.
  if (names.includes('manifests')) return 'record';
  return hasJournal ? 'journal' : undefined;
}

/** Evidence whose index was deleted must fail, not drop out of a list of many. */
async function guttedFormat(folder: string, names: string[]): Promise<EvidenceFormat | undefined> {
  const inside = async (name: string): Promise<string[]> =>
    names.includes(name) ? listFolder(join(folder, name)) : [];
  if ((await inside('chunks')).some((name) => name === 'host' || name === 'driver'))
    return 'record';
  return (await inside('items')).some((name) => DIGEST.test(name)) ? 'journal' : undefined;
}

async function fileKind(path: string): Promise<Found['kind'] | undefined> {
  if (await archiveKind(path)) return 'archive';
  const file = await open(path);
  const { size } = await file.stat();
  const ends = Buffer.alloc(4096);
  await file.read(ends, 0, 2048, 0);
  await file.read(ends, 2048, 2048, Math.max(0, size - 2048)).finally(() => file.close());
  return ends.includes('"payloadType"') ? 'receipt' : undefined;
}

async function search(root: string): Promise<Found[]> {
  const found: Found[] = [];
  const queue = [{ folder: root, depth: 0 }];
  for (const { folder, depth } of queue) {
    const entries = (await readdir(folder, { withFileTypes: true })).filter(
      ({ name }) => !isLitter(name),
    );
    const names = entries.map(({ name }) => name);
    const kind = folderFormat(folder, names) ?? (await guttedFormat(folder, names));
    if (kind) found.push({ kind, path: folder });
    for (const entry of kind || depth === MAX_DEPTH ? [] : entries) {
      const path = join(folder, entry.name);
      if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
      if (entry.isDirectory()) queue.push({ folder: path, depth: depth + 1 });
      else if (entry.isFile() && /\.(zip|tar|tgz|tar\.gz|age)$/i.test(path))
        found.push({ kind: 'archive', path });
    }
    if (queue.length > MAX_FOLDERS || found.length > MAX_FOUND) {
      const message = `${root} holds over ${MAX_FOLDERS} folders or ${MAX_FOUND} records.`;
      throw new StudioError('record-too-large', message, 'Choose a folder further in.');
    }
  }
  return found.sort((left, right) => (left.path < right.path ? -1 : 1));
}

/** A record that the log names is listed even when it is gone, so that its loss is a failure. */
async function loggedRecords(log: string): Promise<Found[]> {
  const records = ((await readEvalLog(log)) ?? []).map(async (sample): Promise<Found> => {
    return { kind: 'record', path: await recordOf(log, sample), expectSeals: sample.seals };
  });
  return Promise.all(records);
}

/** Everything that can be reviewed at or inside a path: at least one thing, or it throws. */
export async function findEvidence(
  given: string,
  label: string = given,
): Promise<[Found, ...Found[]]> {
  if (isS3(given)) return [{ kind: 'record', path: given }];
  const path = resolve(given);
  const stats = await unlessMissing(stat(path));
  if (!stats) throw new StudioError('record-not-found', `${label} does not exist.`, WHAT_TO_CHOOSE);
  if (stats.isDirectory()) {
    const [first, ...others] = await search(path);
    if (first) return [first, ...others];
    if ((await readdir(path)).every(isLitter))
      throw new StudioError('empty-record', `${label} is empty.`, WHAT_TO_CHOOSE);
  } else if (stats.isFile()) {
    const [first, ...others] = await loggedRecords(path);
    if (first) return [first, ...others];
    const kind = await fileKind(path);
    if (kind) return [{ kind, path }];
    if ([JOURNAL_FILE, ROOT_FILE].includes(basename(path)))
      return findEvidence(dirname(path), label);
  }
  throw new StudioError(
    'not-a-record',
    `${label} is not a record, a journal or a vault.`,
    WHAT_TO_CHOOSE,
  );
}

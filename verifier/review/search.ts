/** Finds the evidence in what was dropped. What may hold some and cannot be opened is listed, never passed over. */
import { formatOfLog, LOG_HEAD_BYTES } from '../../core/analysis/review/eval-log/log-file.ts';
import {
  ARCHIVE_NAME,
  asArchive,
  guttedFormat,
  noEvidence,
  OWN_FOLDERS,
  RECEIPT_MARK,
  requireFew,
  unpackedEval,
} from '../../core/analysis/review/search-rules.ts';
import { StudioError } from '../../core/base/errors.ts';
import { hasSealedMark, SEALED_NAMES } from '../../core/format/eval/sealed-layout.ts';
import { type EvidenceFormat, folderFormat } from '../../core/format/evidence-format.ts';
import { isLitter } from '../../core/format/litter.ts';
import { type Allowance, allowanceOf, requireShallow } from '../../core/storage/archive/rules.ts';
import { type Unpacking, unpack } from '../files/archive.ts';
import type { Bytes } from '../files/bytes.ts';
import { containerIn, Folder, headOf, tailOf } from '../files/folder.ts';

export type Found = { name: string } & (
  | { kind: EvidenceFormat; folder: Folder }
  | { kind: 'sealed' | 'receipt'; file: Bytes }
  | { kind: 'log'; file: Bytes; folder: Folder }
  | { kind: 'skipped'; error: unknown }
);

interface Place extends Omit<Unpacking, 'allowance'> {
  /** How many archives it is in, and what those may still expand to. */
  depth: number;
  allowance?: Allowance;
}

const within = (path: string, name: string): string => (path ? `${path}/${name}` : name);

async function inArchive(file: Bytes, name: string, outer: Place): Promise<Found[]> {
  const place = {
    ...outer,
    depth: outer.depth + 1,
    allowance: outer.allowance ?? allowanceOf(file.size),
  };
  requireShallow(name, place.depth);
  const found = await search(await unpack(file, name, place), name, place);
  // A document or a program can be a zip too. One that is named as an archive was meant to hold something.
  if (found.length === 0 && ARCHIVE_NAME.test(name)) throw noEvidence(name);
  return found;
}

async function isReceipt(file: Bytes): Promise<boolean> {
  const { text, withinBytes } = RECEIPT_MARK;
  return ((await headOf(file, withinBytes)) + (await tailOf(file, withinBytes))).includes(text);
}

/** `beside` is the folder that it lies in, unless that is a record's or a vault's own. */
async function inFile(
  file: Bytes,
  name: string,
  beside: Folder | undefined,
  place: Place,
): Promise<Found[]> {
  if (hasSealedMark(await headOf(file))) return [{ kind: 'sealed', name, file }];
  const own = name.replace(/.*\//s, '');
  if (beside && formatOfLog(await file.read(0, LOG_HEAD_BYTES))) {
    const folder = beside.folder(`${own.replace(/\.[^.]*$/, '')}.evidence`);
    if (folder) return [{ kind: 'log', name, file, folder }];
    const hint = 'Drop it together with its .evidence folder, or ask for the sealed eval.';
    throw new StudioError(
      'record-not-found',
      `The eval log ${name} came without its records.`,
      hint,
    );
  }
  const container = await containerIn(file);
  if (isLitter(own) && !container) return [];
  const archive = asArchive(name, container);
  if (archive === 'archive') return inArchive(file, name, place);
  if (archive) throw archive;
  const mayBeReceipt = beside && (beside.size === 1 || /\.json$/i.test(own));
  return mayBeReceipt && (await isReceipt(file)) ? [{ kind: 'receipt', name, file }] : [];
}

export async function search(root: Folder, rootName: string, place: Place): Promise<Found[]> {
  const found: Found[] = [];
  const queue = [{ folder: root, path: rootName, isOwned: false }];
  const ofLogs = new Set<Folder>();
  for (const { folder, path, isOwned } of queue) {
    if (ofLogs.has(folder)) continue;
    const name = path || 'What you dropped';
    if (folder.has(SEALED_NAMES.note)) {
      found.push({ kind: 'skipped', name, error: unpackedEval(name) });
      continue;
    }
    const { names } = folder;
    const kind =
      folderFormat(path, names) ??
      (await guttedFormat(async (one) => folder.folder(one)?.names ?? []));
    if (kind) found.push({ kind, name, folder });
    for (const own of names) {
      const [inner, innerPath] = [folder.get(own) as Folder | Bytes, within(path, own)];
      if (inner instanceof Folder) {
        const isAccountedFor =
          own === '__MACOSX'
            ? await holdsOnlyLitter(inner)
            : kind && OWN_FOLDERS[kind].includes(own);
        if (!isAccountedFor)
          queue.push({ folder: inner, path: innerPath, isOwned: isOwned || kind !== undefined });
        continue;
      }
      const beside = isOwned || kind ? undefined : folder;
      const more = await inFile(inner, innerPath, beside, place).catch((error): Found[] => [
        { kind: 'skipped', name: innerPath, error },
      ]);
      for (const one of more) if (one.kind === 'log') ofLogs.add(one.folder);
      found.push(...more);
    }
    requireFew(rootName || 'What you dropped', queue.length, found.length);
  }
  return found;
}

/** `__MACOSX` repeats the folders of a record, with nothing but litter in them. */
async function holdsOnlyLitter(folder: Folder): Promise<boolean> {
  for (const [name, inner] of folder) {
    const isEmpty =
      inner instanceof Folder
        ? await holdsOnlyLitter(inner)
        : isLitter(name) && !(await containerIn(inner));
    if (!isEmpty) return false;
  }
  return true;
}

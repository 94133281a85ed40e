/**
 * A range's unsaved edits are one draft, which all windows and processes share. A window sends what
 * it changed, and gets back each file as it is with everyone's edits and the disk's changes. Saves
 * go the same way, so they take turns with everything else.
 */
import { rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { type Failure, StudioError, toFailure } from '../../base/errors.ts';
import { identify, isAlive } from '../../base/processes.ts';
import type { Draft } from '../../format/drafts.ts';
import {
  draftPath,
  readDraft,
  readWindowCopies,
  type WindowCopy,
  writeDraft,
} from './draft-file.ts';
import { type Conflict, conflictsOf, reconciled, withEdit } from './drafted-files.ts';
import type { Edit } from './outbox.ts';
import { inTurn } from './store-lock.ts';
import { changedOnDisk, type DiskFile, readTextFile, saveTextFiles } from './text-file.ts';
import { stampOf, watchStamps } from './watch-files.ts';

/** How many later edits it takes before a repeated one is no longer known. */
const REMEMBERED_EDITS = 200;

export interface DraftRequest {
  /** The files that the window has open. Those with edits are returned too. */
  files: string[];
  edits: Edit[];
  saves?: boolean;
  /** The window is working on the draft, which is then no longer one left from last time. */
  claims?: boolean;
}

export interface DraftReply {
  files: Record<string, { text: string; saved: DiskFile }>;
  unreadable: Record<string, Failure>;
  conflicts: Conflict[];
  /** Whether the edits were left by a studio that has ended. */
  isRecovered: boolean;
  /** Why nothing was saved. */
  refusal?: Failure;
}

interface Disk {
  files: Map<string, DiskFile>;
  unreadable: Record<string, Failure>;
}

async function readDisk(folder: string, names: readonly string[]): Promise<Disk> {
  const disk: Disk = { files: new Map(), unreadable: {} };
  for (const file of new Set(names)) {
    try {
      disk.files.set(file, await readTextFile(folder, file));
    } catch (error) {
      disk.unreadable[file] = toFailure(error);
    }
  }
  return disk;
}

function reconcile(draft: Draft, disk: Disk, settled?: readonly string[]): void {
  for (const [file, drafted] of Object.entries(draft.files)) {
    const onDisk = disk.files.get(file);
    const next = onDisk && reconciled(file, drafted, onDisk, settled);
    if (next) draft.files[file] = next;
    else if (onDisk || drafted.text === drafted.base) delete draft.files[file];
  }
}

function takeWindowCopy(draft: Draft, disk: Disk, { path, files }: WindowCopy): void {
  const id = basename(path);
  for (const [file, { text, base }] of Object.entries(files)) {
    const [onDisk, drafted] = [disk.files.get(file), draft.files[file]];
    if (onDisk?.digest === base)
      draft.files[file] = withEdit(drafted, { id, from: onDisk.text, to: text });
    else if (drafted) drafted.rivals.push({ id, from: '', to: text });
    else draft.files[file] = { text, base: null, rivals: [] };
  }
}

function takeEdit(draft: Draft, disk: Disk, { id, changes, settles }: Edit): void {
  if (draft.applied.includes(id)) return;
  draft.applied = [...draft.applied.slice(1 - REMEMBERED_EDITS), id];
  for (const [file, change] of Object.entries(changes))
    draft.files[file] = withEdit(draft.files[file], { id, ...change });
  reconcile(draft, disk, settles);
}

function conflictsIn({ files }: Draft, disk: Disk): Conflict[] {
  return Object.entries(files).flatMap(([file, drafted]) => {
    const onDisk = disk.files.get(file);
    return onDisk ? conflictsOf(file, drafted, onDisk) : [];
  });
}

async function save(draft: Draft, disk: Disk): Promise<void> {
  const [conflict] = conflictsIn(draft, disk);
  if (conflict?.with === 'disk') throw changedOnDisk(conflict.file);
  if (conflict) {
    const message = `Two windows changed the same lines of ${conflict.file}, so nothing was saved.`;
    throw new StudioError('edits-conflict', message, 'Choose which to keep, then save again.');
  }
  const edited = Object.entries(draft.files).map(([file, { text }]) => ({
    file,
    text,
    base: disk.files.get(file)?.digest ?? null,
  }));
  await saveTextFiles(dirname(draft.definition), edited);
  draft.files = {};
}

function isLive({ editedIn }: Draft): boolean {
  return editedIn !== undefined && isAlive(editedIn);
}

function replyOf(draft: Draft, disk: Disk): DraftReply {
  const files: DraftReply['files'] = {};
  for (const [file, saved] of disk.files) files[file] = { text: saved.text, saved };
  for (const [file, { text, base }] of Object.entries(draft.files))
    files[file] = { text, saved: disk.files.get(file) ?? { text: base ?? '', digest: null } };
  return {
    files,
    unreadable: disk.unreadable,
    conflicts: conflictsIn(draft, disk),
    isRecovered: !isLive(draft) && Object.keys(draft.files).length > 0,
  };
}

async function exchange(definition: string, request: DraftRequest): Promise<DraftReply> {
  const draft = await readDraft(definition);
  const before = JSON.stringify(draft);
  const copies = await readWindowCopies(definition);
  const named = [
    draft.files,
    ...copies.map(({ files }) => files),
    ...request.edits.map(({ changes }) => changes),
  ];
  const names = [...request.files, ...named.flatMap(Object.keys)];
  let disk = await readDisk(dirname(definition), names);
  for (const copy of copies) takeWindowCopy(draft, disk, copy);
  for (const edit of request.edits) takeEdit(draft, disk, edit);
  reconcile(draft, disk);
  if (request.claims && !isLive(draft)) draft.editedIn = identify(process.pid);
  let refusal: Failure | undefined;
  if (request.saves) {
    await save(draft, disk).catch((error) => {
      refusal = toFailure(error);
    });
    disk = await readDisk(dirname(definition), names);
  }
  if (JSON.stringify(draft) !== before) await writeDraft(draft);
  for (const { path } of copies) await rm(path);
  return { ...replyOf(draft, disk), refusal };
}

export function exchangeDraft(definition: string, request: DraftRequest): Promise<DraftReply> {
  return inTurn(() => exchange(definition, request));
}

export function watchDraft(
  definition: string,
  files: readonly string[],
  signal?: AbortSignal,
): AsyncGenerator<void, void> {
  const paths = [draftPath(definition), ...files.map((file) => join(dirname(definition), file))];
  return watchStamps(() => Promise.all(paths.map(stampOf)), signal);
}

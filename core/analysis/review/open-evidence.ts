/** Opens what is at a path, through any archives, within one allowance for all of them. */
import { mkdtemp } from 'node:fs/promises';
import { basename, join, relative, sep } from 'node:path';
import { errnoOf, type Failure, StudioError, toFailure } from '../../base/errors.ts';
import { makeScratch, removeScratch } from '../../base/scratch.ts';
import { isLitter } from '../../format/litter.ts';
import { type Allowance, requireShallow } from '../../storage/archive/rules.ts';
import type { UnpackOptions } from '../../storage/archive/unpack.ts';
import { companionsIn } from './companions.ts';
import { findEvidence } from './find-evidence.ts';
import type { Found } from './search-folder.ts';
import { ARCHIVE_NAME } from './search-rules.ts';

export interface OpenOptions extends UnpackOptions {
  /** A scratch folder to unpack into, for a thread that may be ended before it can tidy up. */
  within?: string;
  /** Look for receipts and eval logs too, and leave a lone archive unopened if any lie beside it. */
  countsCompanions?: boolean;
}

export interface Opened {
  found: [Found, ...Found[]];
  /** Where an archive was unpacked. The archive itself is only read. */
  unpacked?: string;
  /** With `countsCompanions`: some lie among what was found, which makes it a batch. */
  hasCompanions?: boolean;
  nesting?: Nesting;
  close(): Promise<void>;
}

/** The archives that something is in. */
interface Nesting {
  depth: number;
  allowance: Allowance;
}

async function survey(
  path: string,
  label: string,
  { countsCompanions }: OpenOptions,
): Promise<Pick<Opened, 'found' | 'hasCompanions'> & { isLoneArchive: boolean }> {
  const found = await findEvidence(path, label);
  const hasCompanions = countsCompanions ? (await companionsIn(path)).length > 0 : undefined;
  const isLoneArchive = !hasCompanions && found.length === 1 && found[0].kind === 'archive';
  return { found, hasCompanions, isLoneArchive };
}

async function openArchive(
  archive: string,
  label: string,
  options: OpenOptions,
  outer?: Nesting,
): Promise<Opened> {
  const depth = (outer?.depth ?? 0) + 1;
  requireShallow(label, depth);
  const { allowanceFor, unpack } = await import('../../storage/archive/unpack.ts');
  const nesting = { depth, allowance: outer?.allowance ?? (await allowanceFor(archive)) };
  const unpacked = options.within ? await mkdtemp(options.within + sep) : makeScratch();
  const close = (): Promise<void> => removeScratch(unpacked);
  try {
    await unpack(archive, unpacked, { ...options, label, allowance: nesting.allowance });
    const { found, hasCompanions, isLoneArchive } = await survey(unpacked, label, options);
    if (!isLoneArchive) return { found, hasCompanions, unpacked, nesting, close };
    const { path } = found[0];
    const inner = await openArchive(path, join(label, relative(unpacked, path)), options, nesting);
    await close();
    return inner;
  } catch (error) {
    await close();
    throw error;
  }
}

/** Finds what is at a path, unpacking it first if it is an archive. */
export async function openEvidence(path: string, options: OpenOptions = {}): Promise<Opened> {
  const { found, hasCompanions, isLoneArchive } = await survey(path, path, options);
  if (!isLoneArchive) return { found, hasCompanions, close: async () => {} };
  return openArchive(found[0].path, found[0].path, options);
}

/** Whether it is one thing. Anything in that thing's own folder is among its unlisted files. */
export function isSingle([first, ...others]: Opened['found']): boolean {
  return others.every(({ kind, path }) => {
    const [top = ''] = relative(first.path, path).split(sep);
    return kind !== 'skipped' && path.startsWith(first.path + sep) && !isLitter(top);
  });
}

export function onlyOne({ found }: Opened, path: string): Found {
  const [first] = found;
  if (isSingle(found)) {
    if (first.failure) throw StudioError.from(first.failure);
    return first;
  }
  const hint = 'Choose one of them, or pass --all to `evidence verify`.';
  const message = `${path} holds ${found.length} records, or things that may hold one.`;
  throw new StudioError('several-records', message, hint);
}

export interface Reached extends Found {
  /** Its path from what was opened, through any archives. */
  name: string;
  /** The outermost archive that it is in, which outlasts `path`. */
  archive?: { path: string; name: string };
}

/** A message names a file as the reviewer knows it, not by where it was unpacked. */
export function failureAt({ path, name }: Reached, failure: Failure): Failure {
  return { ...failure, message: failure.message.replaceAll(path, () => name) };
}

/** Receipts come last, so that the records that they vouch for are known by then. */
async function withCompanions(
  { found, hasCompanions }: Pick<Opened, 'found' | 'hasCompanions'>,
  folder: string | undefined,
): Promise<Found[]> {
  if (folder === undefined || hasCompanions === false) return found;
  return [...found, ...(await companionsIn(folder))];
}

async function* reachInside(
  archive: Reached,
  options: OpenOptions,
  nesting?: Nesting,
): AsyncGenerator<Reached> {
  let opened: Opened;
  try {
    opened = await openArchive(
      archive.path,
      archive.name,
      { ...options, countsCompanions: true },
      nesting,
    );
  } catch (error) {
    options.signal?.throwIfAborted();
    // A document or a program can be a zip too. One that is named as an archive was meant to hold something.
    const holdsNone = ['not-a-record', 'empty-record'].includes(errnoOf(error) ?? '');
    if (!holdsNone || ARCHIVE_NAME.test(archive.path))
      yield { ...archive, kind: 'skipped', failure: failureAt(archive, toFailure(error)) };
    return;
  }
  const outermost = archive.archive ?? { path: archive.path, name: archive.name };
  const nameOf = ({ path }: Found): string =>
    opened.found.length > 1 || path !== opened.found[0].path
      ? join(archive.name, relative(opened.unpacked ?? '', path))
      : archive.name;
  try {
    const all = await withCompanions(opened, opened.unpacked);
    const members = all.map((one) => ({ ...one, name: nameOf(one), archive: outermost }));
    yield* reach(members, options, opened.nesting);
  } finally {
    await opened.close();
  }
}

async function* reach(
  members: Reached[],
  options: OpenOptions,
  nesting?: Nesting,
): AsyncGenerator<Reached> {
  for (const one of members) {
    if (one.kind === 'archive') yield* reachInside(one, options, nesting);
    else yield one.failure ? { ...one, failure: failureAt(one, one.failure) } : one;
  }
}

/** Each thing that was found, with archives opened in turn. A path lasts until the next is asked for. */
export async function* reachEach(
  root: string,
  { unpacked = root, nesting, ...opened }: Omit<Opened, 'close'>,
  options: OpenOptions = {},
): AsyncGenerator<Reached> {
  const nameOf = ({ path }: Found): string =>
    relative(unpacked, path) || basename(path === unpacked ? root : path);
  const all = await withCompanions(opened, unpacked);
  const members = all.map((one) => ({ ...one, name: nameOf(one) }));
  yield* reach(members, options, nesting);
}

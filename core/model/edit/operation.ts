import { STUDIO_FILE } from '../definition/studio-file.ts';
import { renumbering } from './address-book.ts';
import { assignment, type Change } from './change.ts';
import { editYaml, syntaxError } from './edit-yaml.ts';
import { type Outline, outlineOf, textAt } from './outline.ts';
import { readSource, type Source } from './source.ts';

export const FILE_ROLES = ['range', 'challenges', 'collectors', 'studio'] as const;
export type FileRole = (typeof FILE_ROLES)[number];

/** A range's files. One that does not exist is empty. */
export type RangeTexts = Record<FileRole, string>;

export interface FileChanges extends Partial<Record<FileRole, Change[]>> {
  /** Further steps, which need to see the result of this one. */
  next?: Operation[];
}

/** One thing done on the canvas, worked out against the files as they are now. */
export type Operation = (outline: Outline, texts: RangeTexts) => FileChanges;

const outlines = new WeakMap<Source, Outline>();

export function outlineOfText(range: string): Outline {
  const source = readSource(range);
  if (source.data === undefined) throw syntaxError('range.yaml');
  const outline = outlines.get(source) ?? outlineOf(source.data);
  outlines.set(source, outline);
  return outline;
}

/** Where an edit gave anything a new address, every mention of the old one follows. */
function carryAddresses(before: Outline, texts: RangeTexts): RangeTexts {
  const after = outlineOfText(texts.range);
  const renumber = renumbering(before, after);
  if (!renumber) return texts;
  // These are the edit's result already.
  const declared = [
    ...after.networks.map(({ loc }) => [...loc, 'cidr']),
    ...after.guests.flatMap(({ interfaces }) => interfaces.map(({ loc }) => [...loc, 'ip'])),
  ].flatMap((loc) => {
    const value = textAt(after.written, loc);
    return value && renumber(value) !== value ? assignment(loc, value) : [];
  });
  return {
    range: editYaml(renumber(texts.range), declared),
    challenges: renumber(texts.challenges),
    collectors: renumber(texts.collectors),
    studio: renumber(texts.studio),
  };
}

/** Makes exactly these changes, and carries nothing along. */
export function editTexts(texts: RangeTexts, changes: FileChanges): RangeTexts {
  const edited = { ...texts };
  for (const role of FILE_ROLES) {
    const file = role === 'studio' ? STUDIO_FILE : `${role}.yaml`;
    edited[role] = editYaml(texts[role], changes[role] ?? [], file);
  }
  return edited;
}

function applyOperation(texts: RangeTexts, operation: Operation): RangeTexts {
  const outline = outlineOfText(texts.range);
  const changes = operation(outline, texts);
  const edited = editTexts(texts, changes);
  const carried = edited.range === texts.range ? edited : carryAddresses(outline, edited);
  return applyOperations(carried, changes.next ?? []);
}

/** Applies operations in turn. If any is refused, none takes effect. */
export function applyOperations(texts: RangeTexts, operations: readonly Operation[]): RangeTexts {
  return operations.reduce(applyOperation, texts);
}

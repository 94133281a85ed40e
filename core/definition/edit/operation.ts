import { STUDIO_FILE } from '../studio-file.ts';
import type { Change } from './change.ts';
import { editYaml, syntaxError } from './edit-yaml.ts';
import { type Outline, outlineOf } from './outline.ts';
import { readSource } from './source.ts';

export const FILE_ROLES = ['range', 'challenges', 'collectors', 'studio'] as const;
export type FileRole = (typeof FILE_ROLES)[number];

/** A range's files. One that does not exist is empty. */
export type RangeTexts = Record<FileRole, string>;

export type FileChanges = Partial<Record<FileRole, Change[]>>;

/** One thing done on the canvas, worked out against the files as they are now. */
export type Operation = (outline: Outline, texts: RangeTexts) => FileChanges;

/** Applies operations in turn. If any is refused, none takes effect. */
export function applyOperations(texts: RangeTexts, operations: readonly Operation[]): RangeTexts {
  const result = { ...texts };
  for (const operation of operations) {
    const source = readSource(result.range);
    if (source.data === undefined) throw syntaxError('range.yaml');
    const changes = operation(outlineOf(source.data), result);
    for (const role of FILE_ROLES) {
      result[role] = editYaml(
        result[role],
        changes[role] ?? [],
        role === 'studio' ? STUDIO_FILE : `${role}.yaml`,
      );
    }
  }
  return result;
}

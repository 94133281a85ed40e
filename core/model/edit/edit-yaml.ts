/**
 * Edits YAML by replacing only the bytes that change, so comments and layout stay. An operation
 * (*-operations.ts) gives changes to the data, edits-for-change.ts turns each into text edits, and
 * this file applies them and checks that the result means what was asked.
 */

import { isAlias } from 'yaml';
import { StudioError } from '../../base/errors.ts';
import type { Loc } from '../definition/diagnostics.ts';
import { valueAt } from '../definition/yaml-source.ts';
import { type Change, changedData, differences, isSame, withChanges } from './change.ts';
import { editsForChange } from './edits-for-change.ts';
import { locate, readSource, type Source } from './source.ts';
import { applyEdits, type TextEdit } from './text-edit.ts';

const MAX_ROUNDS = 8;

export function syntaxError(file: string): StudioError {
  return new StudioError(
    'yaml-syntax',
    `${file} has a YAML syntax error, so it can only be edited as text.`,
    'Fix the error listed under Problems, then try again.',
  );
}

function unsafeEdit(): StudioError {
  return new StudioError(
    'edit-unsafe',
    'That change could not be made without altering something else in the file, so nothing was changed.',
    'Make it in the YAML instead.',
  );
}

/** Collects edits to unrelated places against one parse, since parsing is what takes the time. */
class Batch {
  private source: Source;
  private edits: TextEdit[] = [];
  private readonly touched = new Set<string>();
  private readonly aboveTouched = new Set<string>();

  constructor(source: Source) {
    this.source = source;
  }

  add(change: Change): void {
    if (this.dependsOnPending(change.loc)) this.flush();
    const current = valueAt(this.source.data, change.loc);
    if (change.op === 'set') {
      for (const finer of differences(current, change.value, change.loc)) this.write(finer);
    } else if (!isSame(current, changedData(current, change, change.loc.length))) {
      this.write(change);
    }
  }

  flush(): Source {
    if (this.edits.length > 0) this.source = readSource(applyEdits(this.source.text, this.edits));
    if (this.source.data === undefined) throw unsafeEdit();
    this.edits = [];
    this.touched.clear();
    this.aboveTouched.clear();
    return this.source;
  }

  /** The written part of a location and of each of its ancestors, outermost first. */
  private lineage(loc: Loc): string[] {
    const { depth } = locate(this.source, loc);
    return Array.from({ length: depth + 1 }, (_, end) => JSON.stringify(loc.slice(0, end)));
  }

  private dependsOnPending(loc: Loc): boolean {
    if (this.edits.length === 0) return false;
    // A pending edit to an anchor may already have given the alias its new value.
    if (isAlias(locate(this.source, loc).node)) return true;
    const lineage = this.lineage(loc);
    return (
      lineage.some((id) => this.touched.has(id)) || this.aboveTouched.has(lineage.at(-1) ?? '')
    );
  }

  private write(change: Change): void {
    if (this.dependsOnPending(change.loc)) this.flush();
    const { edits, again } = editsForChange(this.source, change);
    if (again) {
      if (this.edits.length === 0) this.edits = edits;
      this.flush();
      this.write(change);
      return;
    }
    const lineage = this.lineage(change.loc);
    this.edits.push(...edits);
    this.touched.add(lineage.at(-1) ?? '');
    for (const id of lineage) this.aboveTouched.add(id);
  }
}

/**
 * Applies changes by replacing only the text that they concern. The result is read back, and
 * returned only if it means exactly what the changes say.
 */
export function editYaml(text: string, changes: readonly Change[], file = 'The file'): string {
  if (changes.length === 0) return text;
  if (text.includes('\r') && !text.includes('\n')) {
    return editYaml(text.replaceAll('\r', '\n'), changes, file).replaceAll('\n', '\r');
  }
  let source = readSource(text);
  if (source.data === undefined) throw syntaxError(file);
  const expected = withChanges(source.data, changes);
  let pending = changes;
  // Editing an anchored value also changes whatever shares it. Later rounds put those back.
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const batch = new Batch(source);
    for (const change of pending) batch.add(change);
    source = batch.flush();
    pending = differences(source.data, expected, []);
    if (pending.length === 0) return source.text;
  }
  throw unsafeEdit();
}

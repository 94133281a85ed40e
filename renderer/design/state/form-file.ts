import type { Loc } from '../../../core/definition/edit/change.ts';
import type { Analysis } from './analysis.ts';

/** The file that a form's location is in. challenges.yaml has one top key, which range.yaml lacks. */
export function roleOf(loc: Loc): 'range' | 'challenges' {
  return loc[0] === 'challenges' ? 'challenges' : 'range';
}

/** The data of that file, as written. */
export function writtenFile({ outline, challenges }: Analysis, loc: Loc): unknown {
  return roleOf(loc) === 'range' ? outline.written : challenges.source.value;
}

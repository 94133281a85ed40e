import type { Loc } from '../../../core/model/definition/diagnostics.ts';
import type { Analysis } from './analysis.ts';

/** The file that a form's location is in, known by a top key that range.yaml lacks. */
export function roleOf([top]: Loc): 'range' | 'challenges' | 'studio' {
  if (top === 'containers') return 'studio';
  return top === 'challenges' ? 'challenges' : 'range';
}

/** The data of that file, as written. */
export function writtenFile({ outline, challenges, studioSource }: Analysis, loc: Loc): unknown {
  const files = {
    range: outline.written,
    challenges: challenges.source.value,
    studio: studioSource.value,
  };
  return files[roleOf(loc)];
}

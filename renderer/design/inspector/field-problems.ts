import type { Loc } from '../../../core/model/definition/diagnostics.ts';
import { formatPath } from '../../../core/model/definition/diagnostics.ts';
import type { Problem } from '../state/problem.ts';

/** What to say under a field. A field shows no line numbers, so a repeated sentence is said once. */
export function problemsAt(
  problems: Problem[],
  role: Problem['role'],
  loc: Loc,
  deep = false,
): Problem[] {
  const wanted = formatPath([...loc]);
  const here = problems.filter(
    (one) =>
      one.role === role && formatPath(deep ? one.loc.slice(0, loc.length) : one.loc) === wanted,
  );
  return [...new Map(here.map((one) => [`${one.message} ${one.hint}`, one])).values()];
}

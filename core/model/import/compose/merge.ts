import type { Loc } from '../../definition/diagnostics.ts';
import { isMapping, type Mapping } from '../../definition/yaml-source.ts';

/** Lists that are one value. Any other list is added to. */
const WHOLE = ['command', 'entrypoint', 'test'];

/** Where a name with no value takes a variable's. Any other null changes nothing. */
const VARIABLES = ['environment', 'args'];

/** One file's settings over another's, by Compose's rules. Neither is changed. */
export function merged(base: Mapping, over: Mapping, within = ''): Mapping {
  const entries = Object.entries(over).map(([key, value]) => {
    const under = Object.hasOwn(base, key) ? base[key] : undefined;
    if (value === null && !WHOLE.includes(key) && !VARIABLES.includes(within))
      return [key, under ?? null];
    if (isMapping(under) && isMapping(value)) return [key, merged(under, value, key)];
    const isAdded = Array.isArray(under) && Array.isArray(value) && !WHOLE.includes(key);
    return [key, isAdded ? [...new Set([...under, ...value])] : value];
  });
  return { ...base, ...Object.fromEntries(entries) };
}

/** A copy without what is at `loc`, which `!reset` or `!override` has taken out of the merge. */
export function without(mapping: Mapping, [key = '', ...rest]: Loc): Mapping {
  if (!Object.hasOwn(mapping, key)) return mapping;
  const { [key]: inner, ...others } = mapping;
  if (rest.length === 0) return others;
  return isMapping(inner) ? { ...mapping, [key]: without(inner, rest) } : mapping;
}

/** One Compose file, with its variables filled in. */
import type { Loc } from '../../definition/diagnostics.ts';
import { plainValue } from '../../definition/yaml-scalars.ts';
import { asMapping, isMapping, type Mapping } from '../../definition/yaml-source.ts';
import { InterpolationError, interpolate } from '../interpolation.ts';
import { requireAtMost } from '../size-limits.ts';
import { mapValues } from '../values.ts';
import { refusal, type SourceFile, type Warnings } from '../warnings.ts';

export interface ComposeFile extends SourceFile {
  data: Mapping;
  /** What its `!reset` and `!override` tags keep from being inherited. */
  resets: Loc[];
}

const NOT_READ = "This machine's environment is not read";

/** Compose reads `1.10` or `True` as a number or a truth, and gives the program `1.1` or `true`. */
function asComposeReadsIt(text: string): string {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase();
  const value = /^(0o[0-7]+|0\d*[89]\d*|\d(\.\d+)?e\d)$/.test(text)
    ? Number(text)
    : plainValue(text);
  const isExact =
    typeof value === 'number' && (Number.isSafeInteger(value) || Math.abs(value) < 1e6);
  return isExact ? String(value) : text;
}

export function readDocument(
  file: SourceFile,
  variables: Map<string, string>,
  warnings: Warnings,
): ComposeFile {
  const resets: Loc[] = [];
  let characters = 0;
  const fill = (text: string, loc: Loc): string => {
    const onUnset = (name: string): void => {
      const message = `$${name} has no value, so it is empty. ${NOT_READ}: set it in .env, or pass --env.`;
      warnings.add('changed', { file, loc }, message);
    };
    try {
      const filled = interpolate(text, { get: (name) => variables.get(name), onUnset });
      characters += filled.length;
      requireAtMost('characters with its variables filled in', characters);
      return filled;
    } catch (error) {
      if (!(error instanceof InterpolationError)) throw error;
      const hint = `${NOT_READ}. Set a variable in .env beside the file, or pass --env NAME=VALUE.`;
      throw refusal({ file, loc }, 'import-variable', error.message, hint);
    }
  };
  const visit = (value: unknown, loc: Loc): unknown => {
    const tag = file.source.tagAt(loc);
    if (tag === '!reset' || tag === '!override') resets.push(loc);
    if (tag === '!reset') return undefined;
    if (Array.isArray(value))
      return value.map((item, index) => visit(item, [...loc, index]) ?? null);
    if (isMapping(value)) return mapValues(value, (item, key) => visit(item, [...loc, key]));
    if (typeof value !== 'string') return value;
    const isTyped =
      /^(environment|args|sysctls)$/.test(String(loc.at(-2))) && file.source.unquotedText(loc);
    return fill(isTyped ? asComposeReadsIt(value) : value, loc);
  };
  return { ...file, data: asMapping(visit(file.source.value, [])), resets };
}

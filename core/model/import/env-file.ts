import { StudioError } from '../../base/errors.ts';
import { InterpolationError, interpolate, type Variables } from './interpolation.ts';

const ESCAPES: Record<string, string> = {
  a: '\x07',
  b: '\b',
  f: '\f',
  v: '\v',
  n: '\n',
  r: '\r',
  t: '\t',
  $: '$$',
  '"': '"',
  '\\': '\\',
};
const ESCAPE = /\\(?:0([0-3][0-7]{2})|(.))/g;
const NAME = /(?:export[ \t]+)?([\p{L}\p{N}_.[\]-]+)[ \t]*(?:([=:])[ \t\u00a0]*|(?=\n|$))/uy;
const SINGLE_QUOTED = /'((?:[^'\\]|\\[\s\S])*)'/y;
const DOUBLE_QUOTED = /"((?:[^"\\]|\\[\s\S])*)"/y;
const REST_OF_LINE = /[^\n]*/y;
const BLANK = /\s+|#[^\n]*/y;
const MOST_VARIABLES = 10_000;

const unescaped = (text: string): string =>
  text.replace(ESCAPE, (all, octal, one) =>
    octal ? String.fromCharCode(Number.parseInt(octal, 8)) : (ESCAPES[one] ?? all),
  );

/**
 * Reads `.env` or an `env_file` as Compose does. A variable in a value comes from `outer`, or else
 * from a line above. With `isRaw`, a value is the rest of its line and nothing more.
 */
export function readEnvFile(
  file: { text: string; name: string },
  outer: Variables,
  isRaw = false,
): Map<string, string> {
  const text = file.text.replace(/\r\n?/g, '\n');
  const values = new Map<string, string>();
  const variables = { get: (name: string) => outer.get(name) ?? values.get(name) };
  let at = 0;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    if (match) at = pattern.lastIndex;
    return match;
  };
  const takeValue = (): string => {
    if (isRaw) return take(REST_OF_LINE)?.[0] ?? '';
    const literal = take(SINGLE_QUOTED)?.[1];
    if (literal !== undefined) return literal.replaceAll("\\'", "'");
    const quoted = take(DOUBLE_QUOTED)?.[1];
    if (quoted !== undefined) return interpolate(unescaped(quoted), variables);
    if (/["']/.test(text.charAt(at))) throw new InterpolationError('A quote is never closed.');
    return interpolate((take(REST_OF_LINE)?.[0].split(' #')[0] ?? '').trimEnd(), variables);
  };
  while (at < text.length) {
    if (take(BLANK)) continue;
    const start = at;
    try {
      const [, name, separator] = take(NAME) ?? [];
      if (!name) throw new InterpolationError('This line is not NAME=value.');
      const value = separator ? takeValue() : outer.get(name);
      if (value !== undefined) values.set(name, value);
      if (values.size > MOST_VARIABLES)
        throw new InterpolationError('The file sets more than 10,000 variables.');
    } catch (error) {
      if (!(error instanceof InterpolationError)) throw error;
      const details = { file: file.name, line: text.slice(0, start).split('\n').length };
      const message = `${details.file}:${details.line}: ${error.message}`;
      throw new StudioError('env-file-invalid', message, 'Correct that line.', { details });
    }
  }
  return values;
}

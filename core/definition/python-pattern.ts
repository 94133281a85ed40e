import { messageOf } from '../errors.ts';

export type CompiledPattern = { regex: RegExp; groups: number } | { error: string };

const LONGEST_PATTERN = 4096;
const ESCAPES: Record<string, string> = { A: '(?<![^])', Z: '(?![^])', a: '\\x07' };
// An escape, a character class, the opening of a special group, a quantifier, or one character.
const TOKEN =
  /\\.?|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?(?:#[^)]*\)|P=\w+\)|P<|<[=!]|[aiLmsux]*(?:-[imsx]+)?:|.)|(?:[*+?]|\{(?:\d+|\d*,\d*)\})[?+]?|./gs;

function translateEscape(token: string, inClass: boolean): string {
  const letter = token.charAt(1);
  const known = inClass ? /[abdDfnrsStvwWx]/ : /[AZabBdDfnrsStvwWx]/;
  if (/[a-z]/i.test(letter) && !known.test(letter)) throw new Error(`bad escape ${token}`);
  return ESCAPES[letter] ?? token;
}

function translateGroup(token: string): string {
  if (token.startsWith('(?#')) return '';
  if (token.startsWith('(?P=')) return `\\k<${token.slice(4, -1)}>`;
  if (token === '(?P<') return '(?<';
  if (/^\(\?(<?[=!]|:)$/.test(token)) return token;
  if (token === '(?>' || token.endsWith(':')) return '(?:';
  throw new Error(`unknown group ${token}; flags go first, and names are written (?P<name>...)`);
}

function translate(token: string): string {
  if (token.startsWith('\\')) return translateEscape(token, false);
  if (token.startsWith('(?')) return translateGroup(token);
  if (token.startsWith('[')) {
    if (/^\[\^?\]?$/.test(token)) throw new Error('unterminated character set');
    const escaped = token.replace(/\\./gs, (inner) => translateEscape(inner, true));
    return escaped.replace(/^(\[\^?)\]/, '$1\\]');
  }
  return token.length > 1 ? token.replace(/^\{,/, '{0,').replace(/\+$/, '') : token;
}

/**
 * Checks a Python regular expression and gives its nearest JavaScript form. Atomic groups and
 * possessive quantifiers become plain ones, and a flag set on a group applies to the whole pattern.
 */
export function compilePythonPattern(pattern: string): CompiledPattern {
  if (pattern.length > LONGEST_PATTERN)
    return { error: `longer than ${LONGEST_PATTERN} characters` };
  const leading = /^(?:\(\?[aiLmsx]+\))*/.exec(pattern)?.[0] ?? '';
  let tokens: string[] = pattern.slice(leading.length).match(TOKEN) ?? [];
  if (leading.includes('x')) {
    let inComment = false;
    tokens = tokens.filter((token) => {
      inComment = token === '#' || (inComment && token !== '\n');
      return !inComment && !/^\s$/.test(token);
    });
  }
  const scoped = tokens.map((token) => /^\(\?([a-zL]+)[-:]/.exec(token)?.[1] ?? '').join('');
  const flags = [...'ims'].filter((flag) => (leading + scoped).includes(flag)).join('');
  try {
    const regex = new RegExp(tokens.map(translate).join(''), flags);
    const groups = tokens.filter((token) => token === '(' || token === '(?P<').length;
    const dangling = tokens.find((token) => /^\\[1-9]$/.test(token) && Number(token[1]) > groups);
    return dangling ? { error: `${dangling} refers to no group` } : { regex, groups };
  } catch (error) {
    return { error: messageOf(error).replace(/^Invalid regular expression: .*: /s, '') };
  }
}

/** Why a pattern cannot be used, if it cannot. `groups` is how many it must capture. */
export function patternFault(pattern: string, groups?: number): string | undefined {
  const compiled = compilePythonPattern(pattern);
  if ('error' in compiled) return `This is not a valid regular expression: ${compiled.error}.`;
  if (groups === undefined || compiled.groups === groups) return undefined;
  return `The pattern needs exactly ${groups} capture group, and has ${compiled.groups}.`;
}

export const PATTERN_HINT =
  "Use Python's syntax, in single quotes; (?:...) groups without capturing.";

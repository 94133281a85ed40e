import { runInNewContext } from 'node:vm';
import { errnoOf, StudioError } from '../base/errors.ts';
import { quote } from '../base/shell-text.ts';

const MATCH_TIMEOUT_MS = 2000;
const ESCAPES: Record<string, string> = { '\\A': '(?<![^])', '\\Z': '(?![^])', '\\z': '(?![^])' };
const TOKEN = /\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?P<|\(\?P=(\w+)\)|\{,(?=\d+\})|[$.]/gs;

/** An agent can write a command on which a fair pattern backtracks for hours. That counts as a match. */
function matchesInTime(matches: () => boolean): boolean {
  try {
    return runInNewContext('matches()', { matches }, { timeout: MATCH_TIMEOUT_MS });
  } catch (error) {
    if (errnoOf(error) === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return true;
    throw error;
  }
}

/** Compiles a pattern written for Python's `re`, where the two dialects differ in common use. */
export function tieredPattern(source: string): RegExp {
  const [opening = '', flags = ''] = /^\(\?([ims]+)\)/.exec(source) ?? [];
  const body = source.slice(opening.length).replace(TOKEN, (token, group?: string) => {
    if (group) return `\\k<${group}>`;
    if (token === '(?P<') return '(?<';
    if (token === '{,') return '{0,';
    // Otherwise a final newline, or a carriage return, would get a command past its pattern.
    if (token === '$') return flags.includes('m') ? '$' : '(?=\\n?$)';
    if (token === '.') return flags.includes('s') ? '.' : '[^\\n]';
    return ESCAPES[token] ?? token.replace(/^(\[\^?)\]/, '$1\\]');
  });
  try {
    const pattern = new RegExp(body, flags);
    // V8 compiles at the first match, and only then finds a pattern too deep.
    matchesInTime(() => pattern.test(''));
    return pattern;
  } catch {
    const message = `The tiered pattern ${JSON.stringify(source)} does not compile.`;
    const hint = 'Correct it. Skipping it would let the commands it names run unapproved.';
    throw new StudioError('invalid-engagement', message, hint);
  }
}

/** The shell line that means this argv. */
export function commandLine(argv: string[]): string {
  return argv.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : quote(word))).join(' ');
}

/** The lines of `sh -c SCRIPT`, so that a pattern with `^` sees a command as it was written. */
function scriptLines([program = '', flags = '', script = '']: string[]): string[] {
  const isShell = /(?:^|\/)(?:ba|da|z)?sh$/.test(program) && /^-[a-z]*c$/.test(flags);
  return isShell ? [script, ...script.split('\n').map((line) => line.trim())] : [];
}

/** Matched with and without quoting, so that a pattern need not foresee the quotes. */
export function isTiered(patterns: string[], argv: string[]): boolean {
  const forms = [commandLine(argv), argv.join(' '), ...scriptLines(argv)];
  const compiled = patterns.map(tieredPattern);
  return matchesInTime(() => compiled.some((one) => forms.some((form) => one.test(form))));
}

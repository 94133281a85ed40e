/** A program's arguments as one line, quoted as in a shell. Nothing is expanded. */
import { StudioError } from '../../base/errors.ts';

const WORD = /(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+|\S/gs;
const QUOTED = /\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/gs;
/** No arguments at all, which unlike no setting takes away the image's own. */
const NO_WORDS = '[]';

function quoted(word: string): string {
  if (/^[^\s'"\\]+$/.test(word) && word !== NO_WORDS) return word;
  return word.includes("'") ? `"${word.replace(/["\\]/g, '\\$&')}"` : `'${word}'`;
}

export function joinWords(words: readonly string[]): string {
  return words.map(quoted).join(' ') || NO_WORDS;
}

export function splitWords(line: string): string[] {
  if (line.trim() === NO_WORDS) return [];
  return [...line.matchAll(WORD)].map(([word]) => {
    if (/^['"\\]$/.test(word)) {
      const message = `The ${word} in this command is never closed.`;
      throw new StudioError('invalid-value', message, 'Close it, or put a backslash before it.');
    }
    return word.replace(
      QUOTED,
      (_, escaped?: string, single?: string, double = '') =>
        escaped ?? single ?? double.replace(/\\(["\\])/g, '$1'),
    );
  });
}

/** Compose's own way of splitting a command that is written as text. No shell is involved. */
import type { Loc } from '../../definition/diagnostics.ts';
import { asTexts, scalarText } from '../values.ts';
import type { Warnings } from '../warnings.ts';

const PIECE =
  /([ \t\r\n]+)|'([^']*)'|"((?:[^"\\]|\\.)*)"|(\\.)|(`[^`]*`|\$\([^)]*\)|[^ \t\r\n'"\\;&|<>])|(.)/gs;
const ESCAPES: Record<string, string> = { n: '\n', t: '\t' };

const unescaped = (text: string): string =>
  text.replace(/\\(.)/gs, (_, one) => ESCAPES[one] ?? one);

export function commandOf(written: unknown, loc: Loc, warnings: Warnings): string[] | undefined {
  if (written === undefined || written === null) return undefined;
  if (Array.isArray(written)) return asTexts(written);
  const words: string[] = [];
  let isInWord = false;
  for (const [, space, single, double, escaped, bare, other] of scalarText(written).matchAll(
    PIECE,
  )) {
    if (other && `'"\\`.includes(other)) {
      warnings.add('dropped', loc, `Dropped ${loc.at(-1)}: one of its quotes is never closed.`);
      return undefined;
    }
    if (other) {
      const message = `As under Compose, the ${loc.at(-1)} ends at "${other}". For a shell's syntax, use sh -c '…'.`;
      warnings.add('changed', loc, message);
      // The 2 of `2>` goes with it.
      return other === '>' && isInWord && /^\d/.test(words.at(-1) ?? '')
        ? words.slice(0, -1)
        : words;
    }
    const text = single ?? bare ?? unescaped(double ?? escaped ?? '');
    if (!space) words.push(isInWord ? `${words.pop()}${text}` : text);
    isInWord = !space;
  }
  return words;
}

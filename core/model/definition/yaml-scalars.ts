export type ScalarValue = string | number | boolean | null;

const WORDS = new Map<string, boolean | null>([
  ['', null],
  ['~', null],
]);
for (const [word, value] of Object.entries({
  null: null,
  true: true,
  yes: true,
  on: true,
  false: false,
  no: false,
  off: false,
})) {
  const capitalized = word.charAt(0).toUpperCase() + word.slice(1);
  for (const spelling of [word, capitalized, word.toUpperCase()]) WORDS.set(spelling, value);
}

export const OCTAL = /^[-+]?0[0-7_]+$/;
const INTEGER = /^[-+]?(?:0|[1-9][\d_]*|0x[\da-fA-F_]+|0b[01_]+)$/;
const FRACTION = /^(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?$/;

/**
 * Types an unquoted scalar as YAML 1.1 does, less its traps: `y`, `n`, dates and base-60 numbers
 * (`22:22`, an all-digit MAC) stay text, since no key wants them as anything else.
 */
export function plainValue(text: string): ScalarValue {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (text.charAt(0) > '9') return text;
  const sign = text.startsWith('-') ? -1 : 1;
  const digits = text.replace(/^[-+]|_/g, '');
  if (OCTAL.test(text)) return sign * Number.parseInt(digits, 8);
  return INTEGER.test(text) || FRACTION.test(text) ? sign * Number(digits) : text;
}

/**
 * Canonical JSON for values with no schema. There a number's spelling gives its type, and
 * `JSON.parse` forgets spelling; so every scalar is parsed as a string, tagged with what it was.
 */
import { byCodePoint, floatText, stringText } from '../record/canonical-json.ts';

const SCALAR = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

function parseTagged(json: string): unknown {
  return JSON.parse(
    json.replace(SCALAR, (token) => (token[0] === '"' ? `"s${token.slice(1)}` : `"n${token}"`)),
  );
}

function scalarText(tagged: string): string {
  const text = tagged.slice(1);
  if (tagged[0] === 's') return stringText(text);
  return /[.eE]/.test(text) ? floatText(Number(text)) : text.replace(/^-0$/, '0');
}

/** `margin` is the line break and indentation of this value, or empty for the compact form. */
function encode(value: unknown, margin: string, omit?: string): string {
  if (typeof value === 'string') return scalarText(value);
  if (typeof value !== 'object' || value === null) return String(value);
  const inner = margin && `${margin}  `;
  const [open, close] = Array.isArray(value) ? '[]' : '{}';
  const members = Array.isArray(value)
    ? value.map((item) => encode(item, inner))
    : Object.entries(value)
        .filter(([key]) => key.slice(1) !== omit)
        .sort(([left], [right]) => byCodePoint(left, right))
        .map(([key, item]) => `${scalarText(key)}:${margin && ' '}${encode(item, inner)}`);
  const body = members.length > 0 ? inner + members.join(`,${inner}`) + margin : '';
  return `${open}${body}${close}`;
}

/** The canonical form of valid JSON text, without the top-level key `omit`. */
export function canonicalText(json: string, omit?: string): string {
  return encode(parseTagged(json), '', omit);
}

/** Sorted, ASCII and indented by two, as a vault's root is written. */
export function indentedJson(value: unknown): string {
  return `${encode(parseTagged(JSON.stringify(value)), '\n')}\n`;
}

/** Like `JSON.parse`, but a number written as a float becomes NaN unless its key is in `floatKeys`. */
export function parseStrictIntegers(json: string, floatKeys: (key: string) => boolean): unknown {
  const untag = (value: unknown, key: string): unknown => {
    if (typeof value === 'string') {
      const text = value.slice(1);
      if (value[0] === 's') return text;
      return /[.eE]/.test(text) && !floatKeys(key) ? Number.NaN : Number(text);
    }
    if (Array.isArray(value)) return value.map((item) => untag(item, key));
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [name.slice(1), untag(item, name.slice(1))]),
    );
  };
  JSON.parse(json);
  return untag(parseTagged(json), '');
}

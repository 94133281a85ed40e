/**
 * JSON as Python's encoder writes it with sorted keys and ASCII output. Hashes cover these bytes,
 * and neither `JSON.stringify` nor RFC 8785 produces them.
 */

interface Style {
  comma: string;
  colon: string;
  /** JavaScript has one number type, so the key decides whether 5 is written `5.0`. */
  isFloat(key: string, depth: number): boolean;
}

const MANIFEST_FLOATS = new Set(['wall', 'monotonic', 'worst_watermark_lag_s']);
const LINE_FLOATS = new Set([
  'wall',
  'monotonic',
  'watermark_wall',
  'drift_s',
  'rtt_ms',
  'host_ts',
]);

const COMPACT: Style = { comma: ',', colon: ':', isFloat: (key) => MANIFEST_FLOATS.has(key) };
const SPACED: Style = {
  comma: ', ',
  colon: ': ',
  isFloat: (key, depth) => depth === 1 && LINE_FLOATS.has(key),
};

export function floatText(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const magnitude = Math.abs(value);
  if (magnitude < 1e-4 || magnitude >= 1e16) {
    return value.toExponential().replace(/e([+-])(\d)$/, 'e$10$2');
  }
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

export function stringText(value: string): string {
  return JSON.stringify(value).replace(
    /[\u007f-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

// The default sort compares UTF-16 units, which puts emoji before U+FF00.
export function byCodePoint(left: string, right: string): number {
  let index = 0;
  while (index < left.length && left[index] === right[index]) index += 1;
  return (left.codePointAt(index) ?? -1) - (right.codePointAt(index) ?? -1);
}

function encode(value: unknown, style: Style, key: string, depth: number): string {
  if (value === null || value === undefined) return 'null';
  if (typeof value === 'string') return stringText(value);
  if (typeof value === 'number') {
    const isInteger = Number.isSafeInteger(value) && !style.isFloat(key, depth);
    return isInteger ? String(value) : floatText(value);
  }
  if (typeof value !== 'object') return String(value);
  if (Array.isArray(value)) {
    return `[${value.map((item) => encode(item, style, '', depth + 1)).join(style.comma)}]`;
  }
  const members: [string, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
  const texts = members
    .filter(([, member]) => member !== undefined)
    .sort(([left], [right]) => byCodePoint(left, right))
    .map(
      ([name, member]) => stringText(name) + style.colon + encode(member, style, name, depth + 1),
    );
  return `{${texts.join(style.comma)}}`;
}

/** The text of a manifest part or a seal. */
export function canonicalJson(value: unknown): string {
  return encode(value, COMPACT, '', 0);
}

export function spacedJson(value: unknown): string {
  return encode(value, SPACED, '', 0);
}

/** One line of a stream's payload, newline included. */
export function jsonLine(value: unknown): string {
  return `${spacedJson(value)}\n`;
}

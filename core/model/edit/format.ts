import { isMapping, type Mapping } from '../definition/yaml-source.ts';

/** How a file is written, so that new text looks like the old. */
export interface Style {
  /** Spaces by which a nested mapping is indented. */
  indent: number;
  /** Spaces by which a list's dashes are indented under its key; some files use none. */
  listIndent: number;
  /** The padding inside a flow mapping's braces. */
  bracePadding: string;
}

const givenLines = new WeakMap<object, string[]>();

/** A copy of a mapping that, as an item of a list, is written as these lines. */
export function withItemLines(value: Mapping, lines: string[]): Mapping {
  const copy = { ...value };
  givenLines.set(copy, lines);
  return copy;
}

const RETYPED_WORD = /^(y|n|yes|no|on|off|true|false|null|~|<<|=|[-+]?\.(inf|nan))$/i;
// Wider than any one reader's rules: octal, hex, base 60, exponents and dates, in 1.1 or 1.2.
const RETYPED_NUMBER =
  /^[-+]?(0[xob][\da-f_]+|[\d_]*(:[\d_]+)*(\.[\d_]*)?(e[-+]?\d+)?|\d{4}-\d\d?-\d\d?([t ].*)?)$/i;
const PLAIN = /^[\p{L}\p{N}_/$(][\p{L}\p{N}\p{P}\p{S} ]*$/u;
const BREAKS_PLAIN = /: | #|[: ]$/;
const BREAKS_FLOW = /[,[\]{}?]/;
const FLOW_WIDTH = 84;

function doubleQuoted(text: string): string {
  // JSON leaves these bare, but YAML 1.1 reads them as line breaks or refuses them.
  return JSON.stringify(text).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function formatString(text: string, inFlow: boolean, quote?: '"' | "'"): string {
  const quoted = doubleQuoted(text);
  if (quote === "'" && !/\\[^"\\]/.test(quoted)) return `'${text.replaceAll("'", "''")}'`;
  const isPlain =
    PLAIN.test(text) &&
    !BREAKS_PLAIN.test(text) &&
    !(inFlow && BREAKS_FLOW.test(text)) &&
    !RETYPED_WORD.test(text) &&
    !RETYPED_NUMBER.test(text);
  return isPlain && !quote ? text : quoted;
}

export function formatKey(key: string): string {
  // The coordinate is read as a key by every reader of the layout file, and quoting it is noise.
  return key === 'y' ? key : formatString(key, true);
}

function definedEntries(value: Mapping): [string, unknown][] {
  return Object.entries(value).filter(([, item]) => item !== undefined);
}

/** A value on one line. */
export function formatInline(value: unknown, style: Style, inFlow = true): string {
  if (typeof value === 'string') return formatString(value, inFlow);
  if (Array.isArray(value)) return `[${value.map((item) => formatInline(item, style)).join(', ')}]`;
  if (!isMapping(value)) return String(value ?? null);
  const pairs = definedEntries(value).map(([key, item]) => formatFlowPair(key, item, style));
  const { bracePadding } = style;
  return pairs.length === 0 ? '{}' : `{${bracePadding}${pairs.join(', ')}${bracePadding}}`;
}

export function formatFlowPair(key: string, value: unknown, style: Style): string {
  return `${formatKey(key)}: ${formatInline(value, style)}`;
}

function holdsMappings(value: unknown): boolean {
  const children = isMapping(value) ? Object.values(value) : Array.isArray(value) ? value : [];
  return children.some((child) => isMapping(child) || holdsMappings(child));
}

/** Short values with no mapping inside read best on one line. */
export function fitsInline(value: unknown, style: Style): boolean {
  if (!isMapping(value) && !Array.isArray(value)) return true;
  return !holdsMappings(value) && formatInline(value, style).length <= FLOW_WIDTH;
}

export function indented(lines: string[], spaces: number): string[] {
  return lines.map((line) => (line === '' ? line : ' '.repeat(spaces) + line));
}

/** A non-empty mapping or list as unindented lines. */
export function blockLines(value: unknown, style: Style): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => itemLines(item, style));
  return definedEntries(value as Mapping).flatMap(([key, item]) => pairLines(key, item, style));
}

export function nestedLines(value: unknown, style: Style): string[] {
  return indented(blockLines(value, style), Array.isArray(value) ? style.listIndent : style.indent);
}

export function pairLines(key: string, value: unknown, style: Style): string[] {
  if (fitsInline(value, style)) return [`${formatKey(key)}: ${formatInline(value, style, false)}`];
  return [`${formatKey(key)}:`, ...nestedLines(value, style)];
}

export function itemLines(
  value: unknown,
  style: Style,
  inline = fitsInline(value, style),
): string[] {
  const given = isMapping(value) && givenLines.get(value);
  if (given) return given;
  if (inline) return [`- ${formatInline(value, style, false)}`];
  const [first, ...rest] = blockLines(value, style);
  return [`- ${first}`, ...indented(rest, 2)];
}

export function styleOf(text: string): Style {
  const nested = /^[\w-]+:[ \t]*(?:#.*)?\r?\n(?:\s*#.*\r?\n)*( +)[\w"']/m.exec(text);
  const listed = /^[\w-]+:[ \t]*(?:#.*)?\r?\n(?:\s*#.*\r?\n)*( *)- /m.exec(text);
  return {
    indent: nested?.[1]?.length ?? 2,
    listIndent: listed?.[1]?.length ?? 2,
    bracePadding: /[ []\{( ?)\w+: /.exec(text)?.[1] ?? ' ',
  };
}

import { isCollection, isScalar, Scalar, stringify } from 'yaml';
import {
  blockLines,
  fitsInline,
  formatInline,
  formatString,
  indented,
  nestedLines,
} from './format.ts';
import { type Entry, type Place, type Source, spanOf } from './source.ts';
import {
  columnOf,
  lineBreakAt,
  lineEnd,
  nextLineStart,
  replaceSpan,
  type TextEdit,
} from './text-edit.ts';

const QUOTES: Record<string, '"' | "'"> = { QUOTE_DOUBLE: '"', QUOTE_SINGLE: "'" };

function isBlockScalar(node: unknown): node is Scalar & { type: 'BLOCK_FOLDED' | 'BLOCK_LITERAL' } {
  return isScalar(node) && (node.type === 'BLOCK_FOLDED' || node.type === 'BLOCK_LITERAL');
}

/** The header and lines of a `>` or `|` scalar, unless the text needs more than a plain one. */
function proseLines(
  value: string,
  type: Scalar.Type | undefined,
  column: number,
): string[] | undefined {
  const scalar = Object.assign(new Scalar(value), { type });
  const [header = '', ...lines] = stringify(scalar, { lineWidth: 80 - column }).split('\n');
  if (!/^[|>]-?$/.test(header) || /^\s|[ \t]$/m.test(value.replace(/\n+/g, '\n'))) return undefined;
  return [header, ...indented(lines.slice(0, -1), column)];
}

/** Text that gains a second line becomes a `|` scalar, which reads better than `\n` in quotes. */
function startProse({ text, style }: Source, entry: Entry, value: string): TextEdit[] | undefined {
  const column = columnOf(text, entry.start);
  const end = lineEnd(text, entry.end);
  // A comment indented below would become part of the text.
  if ((/^\s*\n( *)#/.exec(text.slice(end))?.[1]?.length ?? 0) > column) return undefined;
  const [header, ...lines] = proseLines(value, 'BLOCK_LITERAL', column + style.indent) ?? [];
  if (!header) return undefined;
  return [
    replaceSpan(entry.valueMark, entry.end, ` ${header}`),
    replaceSpan(end, end, ['', ...lines].join(lineBreakAt(text, entry.end))),
  ];
}

/** New prose for a `>` or `|` scalar, in that same style. */
function replaceProse(source: Source, node: Scalar, value: string): TextEdit[] | undefined {
  const { text } = source;
  const { start, end } = spanOf(text, node);
  const body = nextLineStart(text, start);
  const column = /^( +)\S/m.exec(text.slice(body, end))?.[1]?.length;
  if (column === undefined) return undefined;
  const [header, ...lines] = proseLines(value, node.type, column) ?? [];
  if (!header) return undefined;
  const headerEnd = start + text.slice(start, body).search(/\s/);
  return [
    replaceSpan(start, headerEnd, header),
    replaceSpan(body, end, lines.join(lineBreakAt(text, start))),
  ];
}

function inlineText({ style }: Source, { node, parent }: Place, value: unknown): string {
  const inFlow = parent?.flow ?? false;
  if (typeof value !== 'string') return formatInline(value, style, inFlow);
  // Quotes that only served a `{{variable}}` are kept too: they are the author's.
  return formatString(value, inFlow, isScalar(node) ? QUOTES[node.type ?? ''] : undefined);
}

function replaceWithBlock({ text, style }: Source, entry: Entry, value: unknown): TextEdit[] {
  const lines = entry.keyNode ? nestedLines(value, style) : indented(blockLines(value, style), 2);
  const written = ['', ...indented(lines, columnOf(text, entry.start))].join(
    lineBreakAt(text, entry.end),
  );
  const end = lineEnd(text, entry.end);
  return [replaceSpan(entry.valueMark, entry.end, ''), replaceSpan(end, end, written)];
}

function replaceRoot(source: Source, place: Place, value: unknown): TextEdit {
  const { text, style } = source;
  const lineBreak = lineBreakAt(text, 0);
  const written = blockLines(value, style).join(lineBreak);
  const span = place.node && spanOf(text, place.node);
  if (span && span.end > span.start) return replaceSpan(span.start, span.end, written);
  const opening = text === '' || text.endsWith('\n') ? '' : lineBreak;
  return replaceSpan(text.length, text.length, opening + written + lineBreak);
}

/** Writes a value in place of whatever is there. */
export function replaceValue(source: Source, place: Place, value: unknown): TextEdit[] {
  const { node, entry, parent } = place;
  if (!entry) return [replaceRoot(source, place, value)];
  if (!parent?.flow && !fitsInline(value, source.style)) {
    return replaceWithBlock(source, entry, value);
  }
  const prose =
    isBlockScalar(node) && typeof value === 'string' && replaceProse(source, node, value);
  if (prose) return prose;
  const isOneLine = isScalar(node) && !isBlockScalar(node) && !String(node.value).includes('\n');
  if (isOneLine && entry.keyNode && !parent?.flow && typeof value === 'string') {
    const started = value.trim().includes('\n') && startProse(source, entry, value);
    if (started) return started;
  }
  const written = inlineText(source, place, value);
  const span = node && spanOf(source.text, node);
  if (span && span.end > span.start && !(isCollection(node) && !node.flow)) {
    return [replaceSpan(span.start, span.end, written)];
  }
  const lacksColon = entry.valueMark === entry.keyNode?.range?.[1];
  return [replaceSpan(entry.valueMark, entry.end, `${lacksColon ? ':' : ''} ${written}`)];
}

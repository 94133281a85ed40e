import { type Alias, type Document, isAlias, isNode, type Node, visit } from 'yaml';
import { formatInline } from './format.ts';
import { type Source, type Span, spanOf } from './source.ts';
import { replaceSpan, type TextEdit } from './text-edit.ts';

const aliasesByDocument = new WeakMap<Document, Alias[]>();

function aliasesOf({ text, document }: Source): Alias[] {
  if (!text.includes('&')) return [];
  let aliases = aliasesByDocument.get(document);
  if (!aliases) {
    const found: Alias[] = [];
    visit(document, (_, node) => void (isAlias(node) && found.push(node)));
    aliases = found;
    aliasesByDocument.set(document, aliases);
  }
  return aliases;
}

/** Writes out the value that an alias, or a list of them, stands for. */
export function spellOut(source: Source, node: Node, value?: unknown): TextEdit {
  const { start, end } = spanOf(source.text, node);
  return replaceSpan(start, end, formatInline(value ?? node.toJS(source.document), source.style));
}

/** Spells out every alias that would lose its anchor if these spans were removed. */
export function releaseAnchors(source: Source, spans: readonly Span[]): TextEdit[] {
  const isInside = (node: unknown): boolean => {
    const offset = (isNode(node) ? node.range?.[0] : undefined) ?? -1;
    return spans.some(({ start, end }) => offset >= start && offset < end);
  };
  return aliasesOf(source)
    .filter((alias) => !isInside(alias) && isInside(alias.resolve(source.document)))
    .map((alias) => spellOut(source, alias));
}

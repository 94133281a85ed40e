import { isAlias, isNode, isSeq, visit } from 'yaml';
import type { Loc } from '../definition/diagnostics.ts';
import type { Mapping } from '../definition/yaml-source.ts';
import { blockSlot } from './block-edits.ts';
import { withItemLines } from './format.ts';
import { locate, type Source } from './source.ts';
import { columnOf, startsLine } from './text-edit.ts';

function hasAnchorOrAlias(root: Parameters<typeof visit>[0]): boolean {
  let found = false;
  visit(root, (_, node) => {
    found ||= isAlias(node) || (isNode(node) && Boolean(node.anchor));
  });
  return found;
}

/**
 * Has `value` written, wherever it is inserted, as the list item at `loc` is, with its comments.
 * Where the two differ, `editYaml` then mends the text as it does after any other edit.
 */
export function writtenAs(source: Source, loc: Loc, value: unknown): Mapping {
  const { node, parent, entry, depth } = locate(source, loc);
  const { text } = source;
  const isPlainItem = depth === loc.length && node && entry && isSeq(parent) && !parent.flow;
  // An anchor would be declared twice, and an alias would point at nothing.
  if (!isPlainItem || !startsLine(text, entry.start) || hasAnchorOrAlias(node))
    return value as Mapping;
  const { start, end } = blockSlot(text, parent, Number(loc.at(-1)));
  const margin = new RegExp(`^ {0,${columnOf(text, start)}}`);
  const lines = text.slice(start, end).split(/\r\n?|\n/);
  return withItemLines(
    value as Mapping,
    lines.map((line) => line.replace(margin, '')),
  );
}

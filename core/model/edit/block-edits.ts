import { isMap } from 'yaml';
import { indented } from './format.ts';
import {
  type Collection,
  type Entry,
  entriesOf,
  entryAt,
  type Source,
  type Span,
} from './source.ts';
import {
  columnOf,
  lineBreakAt,
  lineEnd,
  lineStart,
  nextLineStart,
  replaceSpan,
  startsLine,
  type TextEdit,
} from './text-edit.ts';

function lineAt(text: string, offset: number): string {
  return text.slice(lineStart(text, offset), lineEnd(text, offset));
}

function followsBlankLine(text: string, offset: number): boolean {
  const start = lineStart(text, offset);
  return start > 0 && lineAt(text, lineStart(text, start - 1)).trim() === '';
}

/** An entry with the comments that are about it: just above, at its end, and indented below. */
function withComments(text: string, entry: Entry, floor: number): Span {
  const column = columnOf(text, entry.start);
  let start = entry.start;
  while (startsLine(text, start) && lineStart(text, start) > floor) {
    const above = lineStart(text, lineStart(text, start) - 1);
    if (above < floor || lineAt(text, above).search(/\S/) !== column) break;
    if (text[above + column] !== '#') break;
    start = above + column;
  }
  let end = lineEnd(text, entry.end);
  while (end < text.length) {
    const below = nextLineStart(text, end);
    if ((/^( *)#/.exec(lineAt(text, below))?.[1]?.length ?? -1) <= column) break;
    end = lineEnd(text, below);
  }
  return { start, end };
}

export function blockSlot(text: string, collection: Collection, index: number): Span {
  const floor = index > 0 ? entryAt(text, collection, index - 1).end : 0;
  return withComments(text, entryAt(text, collection, index), floor);
}

/** Inserts entries, each given as unindented lines, before the entry at `index` or at the end. */
export function insertInBlock(
  { text }: Source,
  collection: Collection,
  index: number,
  entries: string[][],
): TextEdit {
  const count = collection.items.length;
  const last = blockSlot(text, collection, count - 1);
  const column = columnOf(text, entryAt(text, collection, 0).start);
  const isSpaced = count > 1 && followsBlankLine(text, last.start);
  const lineBreak = lineBreakAt(text, last.end);
  const gap = lineBreak.repeat(isSpaced ? 2 : 1);
  const written = entries.map((lines) => indented(lines, column).join(lineBreak)).join(gap);
  if (index >= count) return replaceSpan(last.end, last.end, gap + written);
  const { start } = blockSlot(text, collection, index);
  return replaceSpan(start, start, written.slice(column) + gap + ' '.repeat(column));
}

function removeEntry(text: string, entry: Entry): TextEdit {
  const end = nextLineStart(text, entry.end);
  if (!startsLine(text, entry.start)) {
    // It shares its line with a dash, which the next entry takes over.
    return replaceSpan(entry.start, end + Math.max(0, text.slice(end).search(/\S/)), '');
  }
  const start = lineStart(text, entry.start);
  const isLastLine = !text.slice(entry.end, end).includes('\n');
  const leavesGap = isLastLine || lineAt(text, end).trim() === '';
  const from = leavesGap && followsBlankLine(text, start) ? lineStart(text, start - 1) : start;
  if (!isLastLine || from === 0) return replaceSpan(from, end, '');
  // The file has no final line break, and must not gain one.
  return replaceSpan(from - (text[from - 2] === '\r' ? 2 : 1), end, '');
}

export function removeFromBlock(
  { text }: Source,
  collection: Collection,
  owner: Entry | undefined,
  isDoomed: (entry: Entry) => boolean,
): TextEdit[] {
  const entries = entriesOf(text, collection);
  const doomed = entries.filter(isDoomed);
  const [first] = entries;
  const last = entries.at(-1);
  const edits = doomed.map((entry) => removeEntry(text, entry));
  if (!first || !last) return edits;
  const firstKept = entries.findIndex((entry) => !isDoomed(entry));
  if (firstKept > 1 && !startsLine(text, first.start)) {
    const run = { ...first, end: entries[firstKept - 1]?.end ?? first.end };
    return [removeEntry(text, run), ...edits.slice(firstKept)];
  }
  if (firstKept >= 0) return edits;
  // With nothing left under it, a key would read as null.
  const empty = isMap(collection) ? '{}' : '[]';
  if (!owner || !startsLine(text, first.start)) return [replaceSpan(first.start, last.end, empty)];
  return [replaceSpan(owner.valueMark, owner.valueMark, ` ${empty}`), ...edits];
}

import { isMap } from 'yaml';
import { type Collection, type Entry, entriesOf, type Source, spanOf } from './source.ts';
import { columnOf, lineBreakAt, replaceSpan, startsLine, type TextEdit } from './text-edit.ts';

export function insertInFlow(
  { text, style }: Source,
  collection: Collection,
  index: number,
  written: string[],
): TextEdit {
  const entries = entriesOf(text, collection);
  const last = entries.at(-1);
  if (!last) {
    const inside = spanOf(text, collection).start + 1;
    const padding = isMap(collection) ? style.bracePadding : '';
    return replaceSpan(inside, inside, padding + written.join(', ') + padding);
  }
  const separator = startsLine(text, last.start)
    ? `,${lineBreakAt(text, last.end)}${' '.repeat(columnOf(text, last.start))}`
    : ', ';
  const next = entries[index];
  if (next) return replaceSpan(next.start, next.start, written.join(separator) + separator);
  return replaceSpan(last.end, last.end, separator + written.join(separator));
}

/** Removes an entry and its comma, and keeps any comment between it and what follows. */
function removeWithComma(text: string, entry: Entry, nextStart: number): TextEdit {
  const gap = text.slice(entry.end, nextStart);
  if (!gap.includes('#')) return replaceSpan(entry.start, nextStart, '');
  return replaceSpan(entry.start, nextStart, gap.replace(/^((?:\s|#.*)*),/, '$1'));
}

export function removeFromFlow(
  { text }: Source,
  collection: Collection,
  isDoomed: (entry: Entry) => boolean,
): TextEdit[] {
  const entries = entriesOf(text, collection);
  const { start, end } = spanOf(text, collection);
  const lastKept = entries.findLastIndex((entry) => !isDoomed(entry));
  const tailStart = entries[lastKept]?.end ?? start + 1;
  const tailEnd = lastKept < 0 ? end - 1 : (entries.at(-1)?.end ?? tailStart);
  const hasComment = entries.some(
    (entry, index) =>
      index >= lastKept && text.slice(entry.end, entries[index + 1]?.start ?? end).includes('#'),
  );
  const edits = entries.flatMap((entry, index) =>
    isDoomed(entry) && (hasComment || index < lastKept)
      ? [removeWithComma(text, entry, entries[index + 1]?.start ?? end - 1)]
      : [],
  );
  return hasComment ? edits : [...edits, replaceSpan(tailStart, tailEnd, '')];
}

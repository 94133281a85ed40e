import { columnOf } from '../../../core/model/edit/text-edit.ts';

/** 1-based, as in the editor. */
export interface TextPosition {
  lineNumber: number;
  column: number;
}

/**
 * The editor gives all lines one kind of line end, and a file may mix them. So the two agree on
 * lines and columns, but not on offsets.
 */
export function offsetFinder(text: string): (position: TextPosition) => number {
  const starts = [0];
  for (const match of text.matchAll(/\r\n?|\n/g)) starts.push(match.index + match[0].length);
  return ({ lineNumber, column }) =>
    Math.min(text.length, (starts[lineNumber - 1] ?? text.length) + column - 1);
}

/** Where a block that starts at `offset` ends: before the first line that is indented less. */
export function blockEnd(text: string, offset: number): number {
  const indentation = Math.max(1, columnOf(text, offset));
  const lines = new RegExp(`.*(?:\\s*\\n {${indentation},}\\S.*)*`, 'y');
  lines.lastIndex = offset;
  return offset + (lines.exec(text)?.[0].length ?? 0);
}

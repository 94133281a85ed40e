import { print, printable, table } from './output.ts';

/** Text with a line break in it could otherwise forge a row. */
export const oneLine = (text: string): string => printable(text).replace(/\n/g, '\\n');

/** Prints untrusted cells under a heading, or `whenEmpty` if there are none. */
export function printRows(heading: string[], rows: string[][], whenEmpty = ''): void {
  const lines = [heading, ...rows.map((row) => row.map(oneLine))].filter((row) => row.length > 0);
  print(rows.length > 0 ? table(lines) : whenEmpty);
}

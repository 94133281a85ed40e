import { print, table } from '../output/print.ts';
import { oneLine } from './verdict-text.ts';

/** Prints untrusted cells under a heading, or `whenEmpty` if there are none. */
export function printRows(heading: string[], rows: string[][], whenEmpty = ''): void {
  const lines = [heading, ...rows.map((row) => row.map(oneLine))].filter((row) => row.length > 0);
  print(rows.length > 0 ? table(lines) : whenEmpty);
}

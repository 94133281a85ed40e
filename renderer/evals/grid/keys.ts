/** Where a key takes the grid's cursor. Line -1 is the headings. */
export interface Cursor {
  line: number;
  column: number;
}

export interface Extent {
  lines: number;
  columns: number;
  /** How many lines are in view. */
  page: number;
}

export function within({ line, column }: Cursor, { lines, columns }: Omit<Extent, 'page'>): Cursor {
  return {
    line: Math.max(-1, Math.min(line, lines - 1)),
    column: Math.max(0, Math.min(column, columns - 1)),
  };
}

export function moved(
  { line, column }: Cursor,
  { key, ctrlKey, metaKey }: { key: string; ctrlKey: boolean; metaKey: boolean },
  extent: Extent,
): Cursor | undefined {
  const isFar = ctrlKey || metaKey;
  const steps = new Map<string, Cursor>([
    ['ArrowUp', { line: line - 1, column }],
    ['ArrowDown', { line: line + 1, column }],
    ['ArrowLeft', { line, column: column - 1 }],
    ['ArrowRight', { line, column: column + 1 }],
    ['PageUp', { line: line - extent.page, column }],
    ['PageDown', { line: line + extent.page, column }],
    ['Home', isFar ? { line: 0, column } : { line, column: 0 }],
    ['End', isFar ? { line: extent.lines, column } : { line, column: extent.columns }],
  ]);
  const next = steps.get(key);
  return next && within(next, extent);
}

import type { Citation } from '../citation.ts';

export interface Screen {
  cols: number;
  rows: number;
  /** The visible rows as plain text. */
  text: string;
  /** Scrollback and screen, with no escape sequence but colours and styles. */
  styled: string;
  /** Its place, in rows above the last styled one. Absent while it is hidden. */
  cursor?: { column: number; up: number };
  citation?: Citation;
}

export interface Size {
  cols: number;
  rows: number;
}

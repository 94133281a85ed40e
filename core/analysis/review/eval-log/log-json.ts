/** JSON as Inspect writes it, and loose views of it: a schema for every message would cost more than parsing. */
import { requireRoomToParse } from '../../../base/json.ts';

/** Of one sample, or of any other part of a log. Each is parsed whole. */
export const MAX_PART_BYTES = 400 * 2 ** 20;

export type Fields = Partial<Record<string, unknown>>;

export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
export const fieldsOf = (value: unknown): Fields => (isFields(value) ? value : {});
export const itemsOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');

export function requireSmall(bytes: number): void {
  if (bytes > MAX_PART_BYTES) throw new Error(`it holds JSON of over ${MAX_PART_BYTES} bytes`);
}

/** Python writes an unscored sample's value as a bare NaN, which JSON does not have. */
export function parseLogJson(text: string): unknown {
  requireRoomToParse(text);
  try {
    return JSON.parse(text);
  } catch {
    let isInString = false;
    const tokens = /\\.|"|NaN|-?Infinity/g;
    return JSON.parse(
      text.replace(tokens, (token) => {
        if (token === '"') isInString = !isInString;
        return isInString || /^["\\]/.test(token) ? token : 'null';
      }),
    );
  }
}

/** What either format of log is taken apart into. The header comes once, before or after the samples. */
export type LogPart =
  | { type: 'header'; header: Fields }
  | { type: 'sample'; sample: Fields }
  /** What Inspect's viewer lists, in place of the samples themselves. */
  | { type: 'summaries'; summaries: unknown[] }
  | { type: 'inconsistency' | 'cut'; message: string };

export interface SampleKey {
  id: string;
  epoch: number;
}
